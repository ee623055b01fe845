"""Tables as text: aligned for a terminal, or in Markdown."""

from collections.abc import Container, Sequence


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = ()) -> str:
    """Columns are aligned to the right, but for those whose index is in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = [
        [(cell.ljust if i in left else cell.rjust)(widths[i]) for i, cell in enumerate(row)] for row in rows
    ]
    return "\n".join("  ".join(row).rstrip() for row in cells)


def markdown_head(*names: str) -> str:
    """The first two lines of a table. Its rows can follow one by one, as they are measured."""
    return f"{markdown_row(*names)}\n{markdown_row(*['---'] * len(names))}"


def markdown_row(*cells: str) -> str:
    """A bar inside a cell stays text."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
