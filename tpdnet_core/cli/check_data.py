"""`tpdnet check-data`."""

from pathlib import Path

from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.label_options import LabelOptions
from tpdnet_core.files import refuse_existing


def main(data: Path, labels: OmitArgPrefixes[LabelOptions], sheet: Path | None = None) -> int:
    """List the problems of a labelled data set, and draw its labels. Exits with 1 if any is an error.

    Args:
        data: A folder in any supported layout.
        sheet: Where to draw the contact sheet. Default: the first free contact_sheet-N.jpg here.
    """
    from itertools import count

    from tpdnet_core.data.check import check, describe
    from tpdnet_core.data.contact_sheet import contact_sheet
    from tpdnet_core.data.labels import DataFolder
    from tpdnet_core.evaluation import score_tables
    from tpdnet_core.media.images import write_image
    from tpdnet_core.training.ceiling import best_possible

    sheet = sheet or next(path for n in count(1) if not (path := Path(f"contact_sheet-{n}.jpg")).exists())
    refuse_existing(sheet)
    folder = DataFolder(data, labels.hints())
    findings = check(folder)
    print(describe(folder, findings))
    if len(findings.readable):
        write_image(sheet, contact_sheet(findings.readable, findings.suspects))
        print(f"Contact sheet:   {sheet}")
        print("\nThe best score that the lane representation allows on these labels:")
        print(score_tables.describe(best_possible(findings.readable)))
    return int(any(problem.outcome == "error" for problem in findings.problems))
