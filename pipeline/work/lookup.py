"""Which model covers an op type."""

import re
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rooflake.work.families import MODELS, elementwise, unknown
from rooflake.work.model import Model

# How a kernel was built, which changes neither its operands nor its work.
_BUILD = re.compile(r"(Ai[Cc]ore|Ai[Cc]pu|WithImplMode|(_\d+)?(_mix_ai[cv])?)$")
_VERSION = re.compile(r"(V\d+)?D?$")
_IN_PLACE = re.compile(r"^Inplace|Inplace$")


class Entry(NamedTuple):
    model: Model
    flops_per_element: float = 0.0


@cache
def catalogue() -> dict[str, Entry]:
    """Every op type that a family lists."""
    entries: dict[str, Entry] = {}
    for model in MODELS:
        table = {0.0: model.ops} if isinstance(model.ops, str) else model.ops
        for flops, names in table.items():
            for name in names.split():
                if name in entries:
                    raise ValueError(f"two models cover {name}")
                entries[name] = Entry(model, float(flops))
    return entries


def look_up(op: str) -> Entry:
    """Find an op by its whole name, less any build or version suffix; never by a part of it."""
    name = _BUILD.sub("", op, count=1)
    unversioned = _VERSION.sub("", name, count=1)
    for spelling in (op, name, unversioned):
        if entry := catalogue().get(spelling):
            return entry
    if re.match("Foreach[A-Z]", name):
        return Entry(elementwise.FOREACH, 1.0)
    if entry := catalogue().get(_IN_PLACE.sub("", unversioned)):
        return entry._replace(model=_in_place(entry.model))
    return Entry(unknown.MODEL)


@cache
def _in_place(model: Model) -> Model:
    return replace(model, in_place=model.in_place or {0: 0})
