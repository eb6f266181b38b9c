"""An op that no family covers: only the size of its tensors is known."""

from rooflake.work.model import Caveat, Model, Ops, Work


def tensors_only(ops: Ops) -> Work:
    return Work(
        traffic_bytes=ops.tensor_bytes,
        matrix_flops=None,
        vector_flops=None,
        caveats=[Caveat("lower_bound", "no model for this op: its tensors are moved once")],
    )


MODEL = Model("unknown", tensors_only, "")
