import logging
import sys

import numpy as np
import pytest
from tqdm import tqdm

from tpdnet_core.cli.main import main
from tpdnet_core.media.images import write_image
from tpdnet_core.terminal import guarded_output

NAME = "a\x1b]0;title\x07\r\x9b\u202e\nb"
SPELLED = r"a\x1b]0;title\x07\r\x9b\u202e\nb"


def test_a_name_stays_text_in_an_error_and_in_a_warning(tmp_path, capsys):
    assert main(["predict", str(tmp_path / NAME)]) == 1
    assert capsys.readouterr().err == f"tpdnet predict: error: {tmp_path}/{SPELLED}: no such file or folder\n"
    write_image(tmp_path / "good.png", np.zeros((32, 32, 3), np.uint8))
    (tmp_path / f"{NAME}.png").write_text("no picture")
    assert main(["predict", str(tmp_path), "--device", "cpu"]) == 3
    out, errors = capsys.readouterr()
    assert SPELLED in errors and (out + errors).replace("\n", "").isprintable()


def test_and_where_the_parser_repeats_it(capsys):
    with pytest.raises(SystemExit):
        main(["predict", "a.jpg", NAME])
    assert "".join(capsys.readouterr()).replace("\n", "").isprintable()


def test_prints_and_logs_are_guarded_and_progress_bars_work(capsys):
    with guarded_output():
        print("Straße 道", NAME)
        logging.lastResort.handle(logging.makeLogRecord({"msg": NAME}))
        list(tqdm(range(2), file=sys.stderr))
    out, errors = capsys.readouterr()
    assert out == f"Straße 道 {SPELLED[:-3]}\nb\n"
    assert errors.startswith(f"{SPELLED[:-3]}\nb\n\r")
