"""HCCL's names for collectives."""

import polars as pl

_COLLECTIVES = {
    "allreduce": "all_reduce",
    "allgather": "all_gather",
    "reducescatter": "reduce_scatter",
    "alltoall": "all_to_all",
    "broadcast": "broadcast",
    "batchsendrecv": "send_recv",
    "send": "send_recv",
    "receive": "send_recv",
    "recv": "send_recv",
}
_NAME = rf"^(?:hcom_?|hccl_?)({'|'.join(_COLLECTIVES)})"


def collective_of(name: pl.Expr) -> pl.Expr:
    """The collective that a name such as `hcom_allReduce__170_1_1` stands for, or NULL."""
    return name.str.to_lowercase().str.extract(_NAME).replace(_COLLECTIVES)
