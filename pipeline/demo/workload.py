"""The synthetic work: a small Llama-like model's training step on two ranks, and a shape grid."""

from collections.abc import Iterator
from dataclasses import dataclass

LAYERS, TOKENS, HIDDEN, HEAD = 8, 4096, 4096, 128
# Each rank's half of the query heads, key heads, feed-forward width and vocabulary.
HEADS, KV_HEADS, INNER, VOCABULARY = 16, 4, 7168, 64128

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Op:
    op_type: str
    inputs: tuple[Shape, ...] = ()
    outputs: tuple[Shape, ...] = ()
    slowness: float = 1.0
    """The op's time divided by its roofline time."""
    dtype: str = "DT_BF16"
    collective: str | None = None
    message_bytes: int | None = None

    def tensors(self) -> dict[str, str | None]:
        """Return the shapes, dtypes and formats, as Ascend spells them."""
        cells: dict[str, str | None] = {}
        for side, shapes in (("input", self.inputs), ("output", self.outputs)):
            cells[f"{side}_shapes"] = ";".join(",".join(map(str, dims)) for dims in shapes) or None
            dtypes = (_OWN_DTYPES.get(shape, self.dtype) for shape in shapes)
            cells[f"{side}_dtypes"] = ";".join(dtypes) or None
            cells[f"{side}_formats"] = ";".join(["ND"] * len(shapes)) or None
        return cells


def matmul(m: int, n: int, k: int, slowness: float = 1.0) -> Op:
    return Op("MatMulV3", ((m, k), (n, k)), ((m, n),), slowness)


_SHARD = (TOKENS // 2, 1, HIDDEN)
_Q, _KV = (TOKENS, 1, HEADS * HEAD), (TOKENS, 1, KV_HEADS * HEAD)
_MASK, _SOFTMAX = (2048, 2048), (1, HEADS, TOKENS, 8)
_TOKEN_IDS, _ROW_SCALES = (TOKENS // 2, 1), (TOKENS // 2, 1, 1)
_OWN_DTYPES: dict[Shape, str] = {
    _MASK: "BOOL",
    _SOFTMAX: "FLOAT",
    _TOKEN_IDS: "INT64",
    _ROW_SCALES: "FLOAT",
}
_GATED, _INNER, _LOGITS = (TOKENS, 2 * INNER), (TOKENS, INNER), (TOKENS, VOCABULARY)
_QKV = (HEADS + 2 * KV_HEADS) * HEAD
_WHOLE_BYTES = 2 * TOKENS * HIDDEN

_GATHER = Op("hcom_allGather_", (), (), 1.15, "", "all_gather", _WHOLE_BYTES // 2)
_SCATTER = Op("hcom_reduceScatter_", (), (), 1.3, "", "reduce_scatter", _WHOLE_BYTES)
_NORM = Op("RmsNorm", (_SHARD, (HIDDEN,)), (_SHARD, _ROW_SCALES), 1.3)
_NORM_GRAD = Op("RmsNormGrad", (_SHARD, *_NORM.outputs, (HIDDEN,)), _NORM.inputs, 2.4)
_ADD = Op("Add", (_SHARD, _SHARD), (_SHARD,), 1.05)
_OPERANDS, _RESULTS = (_Q, _KV, _KV), (_SOFTMAX, _SOFTMAX, (), _Q)
_ATTENTION = Op("FlashAttentionScore", (*_OPERANDS, (), (), (), _MASK), _RESULTS, 1.9)
_ATTENTION_GRAD = Op("FlashAttentionScoreGrad", (*_OPERANDS, _Q, _MASK, *_RESULTS), _OPERANDS, 2.1)

REGRESSING = matmul(TOKENS, 2 * INNER, HIDDEN, 1.02)
"""The gate and up projection, which the demo slows down."""


def training_step() -> Iterator[Op]:
    yield Op("GatherV2", ((VOCABULARY, HIDDEN), _TOKEN_IDS, (1,)), (_SHARD,), 1.4)
    for _ in range(LAYERS):
        yield from _forward()
    yield from (_NORM, _GATHER, matmul(TOKENS, VOCABULARY, HIDDEN, 1.06))
    yield Op("SoftmaxV2", (_LOGITS,), (_LOGITS,), 1.5, "FLOAT")
    yield Op("Mul", (_LOGITS, (TOKENS, 1)), (_LOGITS,), 1.02, "FLOAT")
    yield from (*_gradients(VOCABULARY, HIDDEN), _SCATTER, _NORM_GRAD)
    for _ in range(LAYERS):
        yield from _backward()
    yield Op("hcom_allReduce_", (), (), 1.8, "", "all_reduce", 4 * (2 * LAYERS + 1) * HIDDEN)
    widths = (_QKV, HEADS * HEAD, 2 * INNER, INNER) * LAYERS + (VOCABULARY,)
    for width in widths:
        weights = (width * HIDDEN,)
        yield Op("LpNormV2", (weights,), ((1,),), 1.2, "FLOAT")
        yield Op("ApplyAdamWV2", (weights,) * 4 + ((1,),), (), 1.1, "FLOAT")


def _forward() -> Iterator[Op]:
    yield from (_NORM, _GATHER, matmul(TOKENS, _QKV, HIDDEN, 1.08), *_rotations(""), _ATTENTION)
    yield from (matmul(TOKENS, HIDDEN, HEADS * HEAD, 1.12), _SCATTER, _ADD)
    yield from (_NORM, _GATHER, REGRESSING, Op("SwiGlu", (_GATED,), (_INNER,), 1.1))
    yield from (matmul(TOKENS, HIDDEN, INNER, 1.04), _SCATTER, _ADD)


def _backward() -> Iterator[Op]:
    yield from (_GATHER, *_gradients(HIDDEN, INNER))
    yield Op("SwiGluGrad", (_INNER, _GATED), (_GATED,), 1.25)
    yield from (*_gradients(2 * INNER, HIDDEN), _SCATTER, _NORM_GRAD, _ADD)
    yield from (_GATHER, *_gradients(HIDDEN, HEADS * HEAD), _ATTENTION_GRAD, *_rotations("Grad"))
    yield from (*_gradients(_QKV, HIDDEN), _SCATTER, _NORM_GRAD, _ADD)


def _rotations(suffix: str) -> Iterator[Op]:
    angles = (TOKENS, 1, 1, HEAD)
    for shape in ((TOKENS, 1, HEADS, HEAD), (TOKENS, 1, KV_HEADS, HEAD)):
        yield Op(f"RotaryPositionEmbedding{suffix}", (shape, angles, angles), (shape,), 1.7)


def _gradients(n: int, k: int) -> Iterator[Op]:
    """Yield the matmuls for the gradients of a linear layer's input and weight."""
    yield Op("MatMulV3", ((TOKENS, n), (n, k)), ((TOKENS, k),), 1.1)
    yield Op("MatMulV3", ((TOKENS, n), (TOKENS, k)), ((n, k),), 1.1)


def shape_grid() -> list[Op]:
    """Return the model's linear layers from one token to half a million, slower with few."""
    layers = ((_QKV, HIDDEN), (2 * INNER, HIDDEN), (HIDDEN, INNER), (VOCABULARY, HIDDEN))
    return [
        matmul(2**power, n, k, 1.02 + 0.4 / (1 + 2**power / 512))
        for n, k in layers
        for power in range(20)
    ]
