"""Arguments of the Python functions that take one value or several."""

import os
from collections.abc import Iterable

OneOrMany = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def listed(values: OneOrMany) -> list[str]:
    """Return the names or paths as a list, also when only one is given."""
    many = [values] if isinstance(values, str | os.PathLike) else values
    return [os.fspath(value) for value in many]
