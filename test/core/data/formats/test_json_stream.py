import json
import random

import pytest

from tpdnet_core.data.formats import json_stream
from tpdnet_core.data.labels import open_labels
from tpdnet_core.errors import TpdnetError


def read(path):
    with json_stream.open_json(path) as stream:
        return {
            key: list(stream.items()) if stream.peek() == "[" else stream.value() for key in stream.members()
        }


def test_the_items_do_not_depend_on_where_the_chunks_end(tmp_path, monkeypatch):
    rng, path = random.Random(0), tmp_path / "a.json"
    for _ in range(80):
        monkeypatch.setattr(json_stream, "CHUNK_BYTES", rng.randint(3, 40))
        items = [rng.choice([{"name": "é…]," * n, "n": [n]}, 12345.5e20]) for n in range(rng.randrange(7))]
        text = json.dumps({"é": 123456, "list": items}, ensure_ascii=False, indent=rng.choice([None, 3]))
        path.write_text(text, encoding=rng.choice(["utf-8", "utf-8-sig"]), newline=rng.choice(["\n", "\r\n"]))
        found = read(path)
        assert (found["é"].value, [item.value for item in found["list"]]) == (123456, items)
        assert [json.loads(json_stream.item_text(path, *place)) for _, *place in found["list"]] == items


@pytest.mark.parametrize(
    "text", ['{"a": [{}]', '{"a": [{} {}]}', "{} {}", '{"a": [{},]}', '{"a" 1}', "", "[]"]
)
def test_damage_is_named(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(TpdnetError, match=r"a\.json"):
        read(tmp_path / "a.json")


@pytest.mark.parametrize("layout", ["coco", "bdd100k"])
def test_a_file_that_changes_while_it_is_open_is_an_error(write, tmp_path, layout):
    _, label = write(layout)
    labels = open_labels(tmp_path)
    label.write_text(label.read_text().replace('"image_id": 7', '"image_id": 8').replace("b1c6", "b1c7"))
    with pytest.raises(TpdnetError, match="has changed since it was opened"):
        labels[0]
