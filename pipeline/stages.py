"""The main job: from what a profiler recorded about an op, to its memory and its modelled time.

Readers have already grouped rows that say the same thing, so each distinct op passes here once.
"""

import polars as pl

from rooflake.devices import DeviceProfile
from rooflake.hbm.budget import flag_over_budget
from rooflake.hbm.footprint import with_hbm_bytes
from rooflake.price.roofline import with_roofline
from rooflake.tensors.operands import parse_tensors
from rooflake.work.flops_and_traffic import with_flops_and_traffic, with_logical_work
from rooflake.work.op_table import OpTable, choose_models
from rooflake.work.signature import with_signature


def model_ops(
    ops: pl.DataFrame, op_table: OpTable, device: DeviceProfile, budget_bytes: int
) -> pl.DataFrame:
    """Give each distinct op its HBM bytes, budget verdict, work and roofline time."""
    models = choose_models(ops, op_table)
    tensors = parse_tensors(ops, models.take_scalars)
    ops = with_signature(ops, tensors)
    ops = with_hbm_bytes(ops, tensors, models.in_place)
    ops = flag_over_budget(ops, budget_bytes)
    ops = with_flops_and_traffic(ops, tensors, models)
    ops = with_logical_work(ops, op_table)
    return with_roofline(ops, device)
