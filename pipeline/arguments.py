"""Arguments of the Python functions that take one value or several."""

import os
from collections.abc import Iterable

OneOrMany = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def listed(values: OneOrMany) -> list[str]:
    """A lone name or path is one value, not a sequence of letters."""
    many = [values] if isinstance(values, str | os.PathLike) else values
    return [os.fspath(it) for it in many]
