"""How a command starts and ends."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest

from tpdnet_core.cli.main import EXTRAS, main
from tpdnet_core.inference.runtimes.reference import PROBE
from tpdnet_core.media.video import VideoWriter
from tpdnet_core.synthetic.output import write_dataset


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Its JSON lines overfill a pipe, so a command whose output nobody reads cannot finish."""
    path = tmp_path_factory.mktemp("video") / "drive.mp4"
    with VideoWriter(path, 25) as writer:
        for _ in range(2000):
            writer.write(np.zeros((32, 32, 3), np.uint8))
    return path


def test_the_list_of_commands_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "tpdnet_core"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate-bag" in done.stdout
    assert "argparse" in done.stderr and "numpy" not in done.stderr and "tyro" not in done.stderr


def test_one_image_waits_for_no_library_that_it_does_not_use():
    command = [sys.executable, "-X", "importtime", "-m", "tpdnet_core", "predict", PROBE, "--device", "cpu"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "openvino" in imports
    assert not re.findall(r" (torch|scipy\.linalg|scipy\.optimize|scipy\.spatial)\b", imports)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_it_quietly_and_leaves_no_file(video, tmp_path, monkeypatch, capsys, number):
    write = VideoWriter.write

    def write_then_signal(writer, *frame):
        write(writer, *frame)
        assert len(list(tmp_path.iterdir())) == 2
        signal.raise_signal(number)

    monkeypatch.setattr(VideoWriter, "write", write_then_signal)
    former = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    on_hangup = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # As does nohup.
    outputs = ["--json", str(tmp_path / "a.jsonl"), "--overlay", str(tmp_path / "a.mp4")]
    with pytest.raises(SystemExit) as end:
        sys.exit(main(["predict", str(video), "--device", "cpu", *outputs]))
    signal.signal(signal.SIGINT, former)
    signal.signal(signal.SIGHUP, on_hangup)
    assert (end.value.code, capsys.readouterr().err, list(tmp_path.iterdir())) == (128 + number, "", [])


def test_a_closed_pipe_ends_it_quietly(video):
    command = [sys.executable, "-m", "tpdnet_core", "predict", video, "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b'"lanes"' in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal.SIGPIPE)


@pytest.mark.parametrize(
    ("line", "extra"), [("export m.onnx --count 1", "export"), ("train --data frames --out run", "train")]
)
def test_a_missing_extra_is_named_with_a_command_that_needs_no_checkout(line, extra, tmp_path, hiding):
    write_dataset(tmp_path / "frames", 8, 0, 160, 90, ())
    program = hiding(EXTRAS[extra]) + "from tpdnet_core.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", program, *line.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and f"'{extra}' extra" in done.stderr
    assert done.stderr.endswith(f" -m pip install {' '.join(EXTRAS[extra])}\n")
    assert [path.name for path in tmp_path.iterdir()] == ["frames"]


def test_a_repeated_option_is_refused_and_not_dropped(tmp_path, capsys):
    line = ["train", "--data", "a", "--out", str(tmp_path), "--set", "train.seed=1", "--set=train.epochs=2"]
    assert main(line) == 1
    assert "--set is given 2 times" in capsys.readouterr().err
