import shutil

import pytest

from tpdnet_core.data.formats.cvat import write_cvat
from tpdnet_core.data.labels import DataFolder, open_labels
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane, LaneColour, LaneType

LINE = '<polyline label="lane" source="{}" points="100,350;290,180"/>'.format
META = "<meta><task><original_size><width>640</width><height>360</height></original_size></task></meta>"


@pytest.fixture
def task(write, tmp_path):
    """Writes an export with the frames of a video."""

    def task(body, frames):
        image, label = write("cvat")
        for number in range(frames):
            shutil.copy(image, image.with_name(f"frame_{number:06d}.PNG"))
        image.unlink()
        label.write_text(f"<annotations>{META}{body}</annotations>")
        return tmp_path

    return task


def images(*contents):
    return "".join(f'<image name="frame_{i:06d}">{content}</image>' for i, content in enumerate(contents))


def track(x, *frames):
    shapes = "".join(
        f'<polyline frame="{frame}" keyframe="{key}" outside="{outside}" points="{x + frame},350;320,180">'
        '<attribute name="style">dashed</attribute></polyline>'
        for frame, key, outside in frames
    )
    return f'<track id="0" label="lane" source="manual">{shapes}</track>'


def test_frames_without_shapes_are_unfinished_unless_checked(task):
    root = task(images(LINE("manual"), "", '<tag label="night"/>', '<tag label="Checked"/>'), 4)
    labels = open_labels(root)
    assert ([len(sample.lanes) for sample in labels], labels.left_out) == ([1, 0], 2)
    assert "--empty roads" in DataFolder(root).unusable[0].problem.cause
    assert len(open_labels(root, empty="roads")) == 4


def test_tracks_count_while_inside_and_up_to_the_last_key_frame(task):
    left = track(100, (0, 1, 0), (1, 0, 0), (2, 1, 0), (3, 0, 0), (4, 0, 0))
    right = track(500, (0, 1, 0), (1, 1, 1), (2, 1, 0), (3, 0, 0), (4, 0, 0))
    labels = open_labels(task(left + right, 6))
    xs = [[lane.points[0, 0] + 0.5 for lane in sample.lanes] for sample in labels]
    assert (xs, labels.left_out) == ([[100, 500], [101], [102, 502]], 3)
    assert labels[1].lanes[0].type == LaneType.DASHED and labels.annotation(0).size == (640, 360)


def test_a_video_exported_without_its_frames_names_the_fix(task):
    with pytest.raises(TpdnetError, match="export with 'Save images'"):
        open_labels(task(track(100, (0, 1, 0)), 0))


def test_pre_labels_stay_marked_until_edited_or_checked(task):
    contents = (
        LINE("auto"),
        LINE("file"),
        LINE("file") + LINE("manual"),
        LINE("file") + '<tag label="checked"/>',
    )
    root = task(images(*contents), 4)
    assert [sample.model_labelled for sample in open_labels(root)] == [True, True, False, False]


def test_a_mask_is_read_row_by_row_from_its_corner(task):
    runs = ",".join(["1", *["3,2"] * 99, "3,1"])
    mask = f'<mask label="solid" rle="{runs}" left="200" top="250" width="5" height="100"/>'
    (lane,) = open_labels(task(images(mask), 1))[0].lanes
    assert lane.points[[0, -1]].ravel() == pytest.approx([202, 349, 202, 250])


def test_colours_and_empty_roads_that_we_write_read_back(write, tmp_path, lines):
    image, label = write("cvat")
    shutil.copy(image, image.with_name("b.jpg"))
    lane = Lane(lines[0], colour=LaneColour.YELLOW, double=True)
    write_cvat(label, [("a.jpg", 640, 360, [lane]), ("b.jpg", 640, 360, [])])
    read = [[(lane.colour, lane.double) for lane in sample.lanes] for sample in open_labels(tmp_path)]
    assert read == [[(LaneColour.YELLOW, True)], []]
