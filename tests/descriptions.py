"""Descriptions for tests of the op models. A test states only the cells that it cares about."""

from types import SimpleNamespace

import polars as pl

from rooflake.schema.recorded import DESCRIPTION_FIELDS
from rooflake.tensors import tidy
from rooflake.work import work


def describe(op, inputs, outputs, dtype="DT_BF16", attributes=None, **cells):
    """`dtype` fills every slot, unless `input_dtypes` or `output_dtypes` is given."""
    row = {"op_type": op, "op": op, "input_shapes": inputs, "output_shapes": outputs}
    for side, shapes in (("input", inputs), ("output", outputs)):
        if shapes is not None:
            row[f"{side}_dtypes"] = ";".join([dtype] * (shapes.count(";") + 1))
    if attributes:
        row["attributes"] = "|".join(
            f"{name}={value}" for name, value in sorted(attributes.items())
        )
    return row | cells


def frame(*rows):
    return pl.DataFrame(list(rows), schema=DESCRIPTION_FIELDS.schema)


def worked(*arguments, **cells):
    """The work of one description, with its columns as attributes."""
    tidied = tidy(frame(describe(*arguments, **cells)))
    assert tidied["fault"][0] is None
    return SimpleNamespace(**work(tidied).row(0, named=True))


def slots(**by_slot):
    """Shapes with empty slots between them: slots(_0="2,3", _2="4") is `2,3;;4`."""
    placed = {int(name[1:]): shape for name, shape in by_slot.items()}
    return ";".join(placed.get(slot, "") for slot in range(max(placed) + 1))
