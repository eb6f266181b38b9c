"""A vendor's table of op types, and the choice of a model for each op."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from rooflake.devices.algorithms import COLLECTIVES
from rooflake.work.families.movement import collective, unknown
from rooflake.work.model import Model, output

# Every reader gives a collective one of these names, whatever its vendor calls it.
_COLLECTIVE = Model("collective", collective, " ".join(COLLECTIVES), result=output(-1))
_UNKNOWN = Model("unknown", unknown, "")
_CLASSES_WITHOUT_SCALARS = ("attention", "matmul", "moe")


class Entry(NamedTuple):
    model: Model
    flops_per_element: float = 0.0


class OpTable:
    """The op types of one vendor or tool, each with its model."""

    def __init__(self, *models: Model) -> None:
        self.entries: dict[str, Entry] = {}
        for model in (_COLLECTIVE, *models):
            for op, flops in model.flops_per_element.items():
                if op in self.entries:
                    raise ValueError(f"two models cover {op}")
                self.entries[op] = Entry(model, flops)

    def find(self, op: str) -> Entry | None:
        """Return the entry for an op type's whole name."""
        return self.entries.get(op)


@dataclass(frozen=True)
class ChosenModels:
    """The model of each op."""

    distinct: list[Model]
    of_op: pl.DataFrame
    """For each op, `model`, its position in `distinct`, and its `flops_per_element`."""

    @property
    def take_scalars(self) -> pl.Series:
        """False for an op whose empty slots are absent tensors, whatever their dtypes say."""
        takes = [model.op_class not in _CLASSES_WITHOUT_SCALARS for model in self.distinct]
        return pl.Series(takes).gather(self.of_op["model"])

    @property
    def in_place(self) -> dict[int, pl.Series]:
        """For each output slot, the slot of the input that each op updates there, or NULL."""
        updated = [model.in_place for model in self.distinct]
        return {
            slot: pl.Series([slots.get(slot) for slots in updated]).gather(self.of_op["model"])
            for slot in set().union(*updated)
        }


def choose_models(ops: pl.DataFrame, op_table: OpTable) -> ChosenModels:
    """Look up each op's type. An op type that the table lacks gets the model for unknown ops."""
    keys = ops.select(pl.col("op").fill_null(""), communicates=pl.col("collective").is_not_null())
    kinds = keys.unique()
    entries = [
        op_table.find(op) or Entry(_COLLECTIVE if communicates else _UNKNOWN)
        for op, communicates in kinds.iter_rows()
    ]
    distinct = list(dict.fromkeys(entry.model for entry in entries))
    kinds = kinds.with_columns(
        model=pl.Series([distinct.index(entry.model) for entry in entries], dtype=pl.UInt32),
        flops_per_element=pl.Series([entry.flops_per_element for entry in entries]),
    )
    return ChosenModels(distinct, keys.join(kinds, on=keys.columns, maintain_order="left"))
