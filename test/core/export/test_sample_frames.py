import numpy as np
import pytest

from tpdnet_core.errors import TpdnetError
from tpdnet_core.export.sample_frames import sample_frames
from tpdnet_core.media.images import write_image
from tpdnet_core.synthetic.bag import write_drive_bag
from tpdnet_core.synthetic.drive import Drive


@pytest.fixture
def folder(tmp_path):
    for number in range(19):
        write_image(tmp_path / f"frames/{number}.png", np.full((8, 8, 3), number, np.uint8))
    return tmp_path / "frames"


def test_frames_reach_from_the_first_to_the_last_and_a_bad_one_is_skipped(folder, caplog):
    (folder / "4.png").write_text("no picture")
    assert [image[0, 0, 0] for image in sample_frames([folder], 10)] == [0, 2, 6, 8, 10, 12, 14, 16, 18]
    assert "1 bad frames are skipped" in caplog.text and "4.png" in caplog.text
    with pytest.raises(TpdnetError, match="no frame could be read"):
        sample_frames([folder / "4.png"], 10)


def test_a_topic_is_for_the_bags_among_the_sources(folder, tmp_path):
    write_drive_bag(tmp_path / "bag", Drive(frames=2, width=160, height=96))
    assert [
        len(image) for image in sample_frames([folder, tmp_path / "bag"], 4, "/camera/image_raw/compressed")
    ] == [8, 8, 96, 96]
    with pytest.raises(TpdnetError, match="none of --frames is a bag"):
        sample_frames([folder], 4, "/camera/image_raw/compressed")
