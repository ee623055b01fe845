import pytest

from tpdnet_core.data.classes import meaning_of, stated_meanings
from tpdnet_core.errors import TpdnetError

NAMES = {
    "dashed": ["Left Boundary -Dashed-", "botts dots", "dashed line thick", "Broken_Lines"],
    "solid": ["SOLID_LINE", "unbroken", "solid edge line"],
    "solid, white": ["whiteSolid"],
    "solid, yellow, double": ["double-yellow-solid"],
    "unknown line": [
        *("lane", "Lane-Markings", "", "2", "L1", "left", "ego_right", "traffic_line", "solid-dashed"),
        *("non_solid", "non-solid", "nonsolid", "not solid", "NotDashed line", "not yellow"),
    ],
    "edge": ["curb", "road curb", "Kerbs", "guardrail", "left-curbside", "road edge", "edge", "curb line"],
    "left out": ["cars", "sidewalk", "Stop line", "white car", "drivable_area", "traffic signs"],
    "ambiguous": [
        *("vehicle lane", "parking line", "edge line", "curb lane", "road boundary", "road", "fence"),
        *("non-lane", "no", "Spur", "车道线", "white pole", "solid wall", "no curb"),
    ],
}


@pytest.mark.parametrize(("name", "became"), [(name, became) for became in NAMES for name in NAMES[became]])
def test_a_name_counts_only_where_it_leaves_no_doubt(name, became):
    assert str(meaning_of(name)) == became


@pytest.mark.parametrize(
    ("name", "attributes", "became"),
    [
        ("lane", {"occluded_by_vehicle": "True"}, "unknown line"),
        ("solid", {"occluded_by": "vehicle"}, "solid"),
        ("lane", {"occluded_by": "barrier", "car_colour": "white", "beside": "curb"}, "unknown line"),
        ("lane", {"near_curb": "true", "ends_at": "stop line"}, "unknown line"),
        ("lane", {"type": "dashed", "color": "White"}, "dashed, white"),
        ("lane", {"dashed": "false", "solid": "true", "double": "true"}, "solid, double"),
        ("lane", {"style": "non-solid"}, "unknown line"),
        ("lane", {"type": "road curb"}, "edge"),
        ("solid", {"style": "dashed"}, "unknown line"),
        ("car", {"style": "dashed"}, "left out"),
    ],
)
def test_an_attribute_describes_a_line_and_never_removes_it(name, attributes, became):
    assert str(meaning_of(name, tuple(attributes.items()))) == became


def test_the_users_word_settles_any_name():
    stated = stated_meanings({"vehicle lane": "dashed yellow", "Curb": "ignore", "*": "edge"})
    became = [str(meaning_of(name, stated=stated)) for name in ("Vehicle Lane", "curb", "fence", "solid")]
    assert became == ["dashed, yellow", "left out", "edge", "solid"]
    with pytest.raises(TpdnetError, match="'a' cannot be 'soild'"):
        stated_meanings({"a": "soild"})
