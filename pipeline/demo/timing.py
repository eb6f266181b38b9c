"""Synthetic times: the lake's own roofline for each op, times the op's slowness."""

from collections.abc import Iterable

import polars as pl

from rooflake.demo.workload import Op
from rooflake.devices import DeviceProfile
from rooflake.ingest.pricing import PricingInputs
from rooflake.price.judge import judge
from rooflake.schema.judgements import PRICES
from rooflake.schema.observations import DESCRIPTIONS


def usual_times(ops: Iterable[Op], devices: Iterable[DeviceProfile]) -> dict[str, dict[Op, float]]:
    """Each op's time in microseconds, by device name."""
    distinct = list(dict.fromkeys(ops))
    terms = {at: PricingInputs(it, 0, []) for at, it in enumerate(devices)}
    rows = [
        _description(op) | {"source_id": source, "description_id": at}
        for source in terms
        for at, op in enumerate(distinct)
    ]
    prices = judge(DESCRIPTIONS.conform(pl.DataFrame(rows, infer_schema_length=None)), terms)
    times: dict[str, dict[Op, float]] = {it.profile.name: {} for it in terms.values()}
    for device, at, us in prices[PRICES]["device", "description_id", "roofline_us"].rows():
        times[device][distinct[at]] = us * distinct[at].slowness
    return times


def _description(op: Op) -> dict[str, str | int | None]:
    return op.tensors() | {
        "op": op.collective or op.op_type,
        "collective": op.collective,
        "message_bytes": op.message_bytes,
        "group_size": 2 if op.collective else None,
        "placement": "ranks=0,1" if op.collective else None,
    }
