import cv2
import numpy as np
import pytest

from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane, LaneType
from tpdnet_core.synthetic.dataset import render_random
from tpdnet_core.synthetic.scene.backgrounds import Backgrounds, cut_photo

MAGENTA = (255, 0, 255)


def test_the_seed_alone_decides_a_frame():
    image, lanes = render_random(3, 320, 180)
    other, _ = render_random(4, 320, 180)
    again, lanes_again = render_random(3, 320, 180)
    assert np.array_equal(image, again)
    assert [lane.points.tolist() for lane in lanes] == [lane.points.tolist() for lane in lanes_again] != []
    assert not np.array_equal(image, other)


@pytest.mark.filterwarnings("error")
def test_lanes_rise_within_the_image_at_any_size():
    counts, types = [], set()
    for seed in range(100):
        width, height = [(256, 144), (255, 92), (32, 32), (99, 198), (240, 60)][seed % 5]
        image, lanes = render_random(seed, width, height)
        assert (image.shape, image.dtype) == ((height, width, 3), np.uint8)
        counts.append(len(lanes))
        for lane in lanes:
            types.add(lane.type)
            assert len(lane.points) >= 2
            assert (np.diff(lane.points[:, 1]) < 0).all()
            assert ((lane.points >= 0) & (lane.points <= (width - 1, height - 1))).all()
    assert {0, 2, 3, 4, 5} <= set(counts)
    assert {LaneType.SOLID, LaneType.DASHED} <= types


@pytest.mark.parametrize("size", [(0, 100), (100, -5), (5000, 2000), (1000, 100)])
def test_a_size_out_of_range_is_refused(size):
    with pytest.raises(TpdnetError, match="cannot render"):
        render_random(0, *size)


def photograph():
    """A magenta sky over a grey road, whose two white lines meet at (200, 100)."""
    image = np.full((240, 400, 3), 90, np.uint8)
    image[:100] = MAGENTA
    lanes = [Lane(np.linspace((x, 239), (200, 100), 12)[:-1]) for x in (40, 360)]
    cv2.polylines(image, [lane.points.astype(np.int32) for lane in lanes], False, (255, 255, 255), 5)
    return image, lanes


def data_set(root, image, lanes):
    cv2.imwrite(str(root / "0.png"), image)
    write_labelme(root / "0.json", "0.png", 400, 240, lanes)
    return root


def test_a_photo_holds_no_line():
    photo = cut_photo(*photograph())
    assert (photo.backdrop.pixels == MAGENTA).all()
    assert photo.backdrop.ahead_px / photo.backdrop.pixels.shape[1] == pytest.approx(0.5, abs=0.01)
    assert np.ptp(photo.road) < 0.01


def test_only_train_frames_become_backgrounds(tmp_path):
    image, lanes = photograph()
    for split, pixels in (("train", image), ("val", 255 - image), ("test", 255 - image)):
        (tmp_path / split).mkdir()
        data_set(tmp_path / split, pixels, lanes)
    backgrounds, rng = Backgrounds([tmp_path]), np.random.default_rng(0)
    assert all((backgrounds.random_photo(rng).backdrop.pixels == MAGENTA).all() for _ in range(12))
    frames = [render_random(seed, 160, 90, backgrounds)[0].astype(int) for seed in range(16)]
    magenta = [(frame[..., ::2].min(axis=2) > 2 * frame[..., 1] + 20).mean() > 0.02 for frame in frames]
    assert 2 <= sum(magenta) <= 12


def test_backgrounds_without_an_ego_lane_are_refused(tmp_path):
    image, lanes = photograph()
    with pytest.raises(TpdnetError, match="no use as backgrounds"):
        Backgrounds([data_set(tmp_path, image, lanes[:1])]).random_photo(np.random.default_rng(0))
