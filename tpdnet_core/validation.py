"""pydantic's validation errors, as one line for users."""

import difflib
import reprlib
from collections.abc import Collection

from pydantic import ValidationError

_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")


def explain(error: ValidationError, most: int = 10, known: Collection[str] = ()) -> str:
    """The first problems, each with its field. An unknown name is shown with the nearest of `known`."""
    problems = []
    for problem in error.errors()[:most]:
        field, cause = ".".join(map(str, problem["loc"])), problem["msg"]
        if problem["type"] in _UNKNOWN:
            similar = difflib.get_close_matches(field, known, n=1)
            cause = "unknown key" + (f" (did you mean {similar[0]}?)" if similar else "")
        elif problem["type"] in ("model_type", "dataclass_type"):  # pydantic would name our class.
            cause = "expected keys with values"
        elif cause.startswith("Input should") and isinstance(problem["input"], str | int | float):
            cause += f" (got {reprlib.repr(problem['input'])})"
        problems.append(f"{field}: {cause}" if field else cause)
    return "; ".join(problems)
