"""Collectives. The reader gives kind, group and size; here is only their memory traffic."""

from rooflake.work.model import Caveat, Model, Ops, Work

_NO_LINK_TIME = Caveat("lower_bound", "the exchange is not priced: its group is not recorded")


def collective(ops: Ops) -> Work:
    """Read the message and write the result. Any other tensor is scratch space."""
    message = ops.inputs[0]
    return Work(traffic_bytes=message.bytes + ops.outputs.last.bytes, compute_dtype=message.dtype)


def dispatch(ops: Ops) -> Work:
    """Send tokens to their experts. The output has room for the worst case, so is not counted."""
    return Work(traffic_bytes=ops.inputs[0].bytes + ops.inputs[1].bytes, caveats=[_NO_LINK_TIME])


def combine(ops: Ops) -> Work:
    """Bring tokens back. Here it is the input that has room for the worst case."""
    return Work(traffic_bytes=ops.inputs[1].bytes + ops.outputs.bytes, caveats=[_NO_LINK_TIME])


MODEL = Model(
    "collective", collective, "all_reduce all_gather reduce_scatter all_to_all broadcast send_recv"
)
MODELS = (
    MODEL,
    Model("data_movement", dispatch, "MoeDistributeDispatch AllToAllDispatch"),
    Model(
        "data_movement",
        combine,
        "MoeDistributeCombine MoeDistributeCombineAddRmsNorm AllToAllCombine",
    ),
)
