"""A model: an op family's formula, tied to one vendor's op types and operand slots."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from inspect import Parameter, signature
from typing import Any, Literal, NamedTuple

import polars as pl

from rooflake.tensors.columns import Value, where
from rooflake.tensors.operands import Operands, Tensor

Basis = Literal["exact", "lower_bound", "assumed", "unknown"]

OPTIONAL: Any = None
"""A formula's default for an operand that not every op type has. It gets an absent tensor."""


@dataclass(frozen=True)
class OpContext:
    """What a formula knows besides its named operands. Each column has a row for each op."""

    flops_per_element: pl.Series
    """The figure that the vendor's table gives the op type."""
    dtype: pl.Series
    """The dtype of the first tensor that the op lists."""
    input_bytes: pl.Series
    output_bytes: pl.Series
    lists_outputs: pl.Series
    in_place: Sequence[tuple[Tensor, Tensor]]
    """Each input that is updated in place, with the output that may list it again."""
    parameters: pl.DataFrame
    """The columns of `schema.recorded.PARAMETERS`."""

    @property
    def tensor_bytes(self) -> pl.Series:
        """The traffic of reading every input and writing every output once."""
        total = self.input_bytes + self.output_bytes
        for updated, listed in self.in_place:
            total += where(listed.has_dimensions, 0, updated.bytes)
        return total

    def parameter(self, name: str) -> pl.Series:
        """Return a parameter, which is NULL where the row does not state it."""
        return self.parameters[name]

    def size(self, name: str) -> pl.Series:
        """Return a parameter that counts something, as a float. NULL unless it is above 0."""
        return where(self.parameter(name) > 0, self.parameter(name).cast(pl.Float64))


class Caveat(NamedTuple):
    """Why the work of some ops, or by default of all, is not exact."""

    basis: Basis
    reason: pl.Series | str
    applies: pl.Series | None = None


@dataclass(frozen=True, kw_only=True)
class Work:
    """A formula's result. A FLOP count that does not apply is 0; one that is not known is NULL."""

    traffic_bytes: Value
    matrix_flops: Value = 0.0
    vector_flops: Value = 0.0
    compute_dtype: Value = None
    vector_dtype: Value = None
    batch: Value = None
    m: Value = None
    n: Value = None
    k: Value = None
    collective: Value = None
    group_size: Value = None
    message_bytes: Value = None
    caveats: Sequence[Caveat] = ()


def output(slot: int) -> Callable[[Operands, Operands], Tensor]:
    """Say that an operand is in this output slot. -1 is the last."""
    return lambda inputs, outputs: outputs[slot]


_USUAL_SLOTS = {"x": 0, "result": output(0)}


class Model:
    """A formula, the op types that it covers, and where those op types list its operands.

    `op_types` is names split by spaces, alone or under their FLOPs per element. `in_place` maps
    each output slot that is an updated input to that input's slot.

    Each further keyword is a parameter of the formula. An operand is given as an input slot, as a
    tuple of input slots, or as a function of the inputs and outputs such as `output(1)`. Unless
    they are given, `x` is the first input and `result` the first output.
    """

    def __init__(
        self,
        op_class: str,
        formula: Callable[..., Work],
        op_types: str | Mapping[Any, str],
        in_place: Mapping[int, int] | None = None,
        **arguments: Any,
    ) -> None:
        self.op_class, self.formula, self.in_place = op_class, formula, in_place or {}
        by_flops = {0.0: op_types} if isinstance(op_types, str) else op_types
        self.flops_per_element = {
            name: float(flops) for flops, names in by_flops.items() for name in names.split()
        }
        self._slots: dict[str, Any] = {}
        for name, default in _operands_of(formula).items():
            self._slots[name] = arguments.pop(name, _USUAL_SLOTS.get(name, default))
            if self._slots[name] is Parameter.empty:
                raise TypeError(f"{formula.__name__} needs the slot of its operand '{name}'")
        if unknown := arguments.keys() - (formula.__kwdefaults__ or {}).keys():
            raise TypeError(f"{formula.__name__} has no operand or option {sorted(unknown)}")
        self._options = arguments

    def apply(self, inputs: Operands, outputs: Operands, **columns: Any) -> Work:
        """Call the formula on ops of this model, with each operand taken from its slot."""
        ops = OpContext(
            dtype=where(inputs.count > 0, inputs[0].dtype, outputs[0].dtype),
            input_bytes=inputs.bytes,
            output_bytes=outputs.bytes,
            lists_outputs=outputs.count > 0,
            in_place=[(inputs[slot], outputs[listed]) for listed, slot in self.in_place.items()],
            **columns,
        )
        operands = {name: _operand(slot, inputs, outputs) for name, slot in self._slots.items()}
        return self.formula(ops, **operands, **self._options)


def _operand(slot: Any, inputs: Operands, outputs: Operands) -> Any:
    if isinstance(slot, tuple):
        return tuple(_operand(one_slot, inputs, outputs) for one_slot in slot)
    return slot(inputs, outputs) if callable(slot) else inputs[slot]


@cache
def _operands_of(formula: Callable[..., Work]) -> dict[str, Any]:
    """Return the default of each parameter after `ops`. Keyword-only ones are options instead."""
    _, *parameters = signature(formula).parameters.values()
    return {each.name: each.default for each in parameters if each.kind != Parameter.KEYWORD_ONLY}
