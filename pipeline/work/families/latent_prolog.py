"""The fused projections that come before latent attention (MLA)."""

from functools import partial, reduce
from operator import add

from rooflake.tensors.columns import where
from rooflake.work.model import Caveat, Model, Ops, Work


def prolog(ops: Ops, weights: tuple[int, ...]) -> Work:
    """Every token meets every weight once. The caches are listed whole, and barely touched."""
    x, matrices = ops.inputs[0], [ops.inputs[slot] for slot in weights]
    tokens, hidden = x.elements / x.dim(-1), x.dim(-1)
    elements = reduce(add, (it.elements for it in matrices))
    # The weights may differ in dtype; the fastest one keeps this a lower bound.
    quantised = (matrices[0].dtype == "int8") | (matrices[1].dtype == "int8")
    return Work(
        traffic_bytes=sum((it.bytes for it in matrices), start=x.bytes + ops.outputs[0].bytes),
        matrix_flops=2 * tokens * elements,
        compute_dtype=where(quantised, "int8", matrices[0].dtype),
        batch=1,
        m=tokens,
        n=elements / hidden,
        k=hidden,
        caveats=[Caveat("lower_bound", "only the projections are counted")],
    )


def _model(ops: str, weights: tuple[int, ...], in_place: dict[int, int]) -> Model:
    return Model("matmul", partial(prolog, weights=weights), ops, in_place)


MODELS = (
    _model("MlaProlog", weights=(1, 2, 3, 4), in_place={2: 10, 3: 11}),
    _model("MlaPrologV3", weights=(1, 2, 3, 4), in_place={2: 9, 3: 10}),
    _model("mla_preprocess", weights=(1, 5, 10), in_place={1: 11, 3: 12}),
)
