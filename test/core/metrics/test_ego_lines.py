from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import Lane, LaneType
from tpdnet_core.evaluation.comparison import compare_own_labels
from tpdnet_core.lane import Evidence
from tpdnet_core.metrics.ego_lines import EgoCounts, ego_counts

RIGHT, WRONG, WITHHELD = EgoCounts(1, right=1), EgoCounts(1, wrong=1), EgoCounts(1, withheld=1)


def lines(*right_m, near_px=700):
    ys = np.linspace(near_px, 330, 20)
    return [Lane(np.c_[640 + aside / 1.4 * (ys - 300), ys]) for aside in right_m]


@pytest.mark.parametrize(
    ("found_m", "counts"),
    [
        ((-1.5, 2.0), RIGHT),
        ((-1.4, 1.75), EgoCounts(1)),
        ((-0.7, 1.75), WRONG),
        ((0.6,), WRONG),
        ((-1.75,), WITHHELD),
        ((-5.25, 1.75), WITHHELD),
        ((), WITHHELD),
        ((-1.75, 0.5, 1.75), WRONG),
    ],
)
def test_right_wrong_and_withheld_are_apart(found_m, counts):
    assert ego_counts(lines(-5.25, -1.75, 1.75), lines(*found_m)) == counts


def test_a_frame_counts_only_where_both_ego_lines_are_labelled():
    assert ego_counts(lines(-5.25, 1.75), lines(-1.75, 1.75)) == EgoCounts()


def test_a_stub_is_no_answer_and_claiming_to_see_nothing_excuses_nothing():
    true = lines(-1.75, 1.75)
    assert ego_counts(true, lines(-1.75, 1.75, near_px=420)) == WITHHELD
    blind = Evidence(np.array([330.0, 335, 700]), np.array([1.0, 0, 0]), np.ones(3))
    assert ego_counts(true, [replace(lane, evidence=blind) for lane in lines(-0.6, 1.75)]) == WRONG


def test_edges_count_only_where_they_are_labelled():
    def hits(true, found, **options):
        at = compare_own_labels("culane", true, found, (1280, 720), False, **options).scores().counts.at(0.5)
        return at["tp"], at["fp"], at["fn"]

    line, kerb = lines(-1.75, 1.75)
    edge = replace(kerb, type=LaneType.EDGE)
    assert hits([line], [line, edge]) == (1, 0, 0)
    assert hits([line], [line, edge], edges_labelled=True) == (1, 1, 0)
    assert hits([line, edge], [line, edge]) == (2, 0, 0)
    assert hits([line, edge], [line, kerb]) == (1, 1, 1)
