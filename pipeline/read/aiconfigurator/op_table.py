"""The models of the ops that `tables.py` builds from aiconfigurator's rows."""

from rooflake.work.families.attention import attention
from rooflake.work.families.experts import expert_layer
from rooflake.work.families.matmul import matmul
from rooflake.work.model import Model
from rooflake.work.op_table import OpTable

AICONFIGURATOR = OpTable(
    Model("matmul", matmul, "MatMul", a=0, b=1, bias=None),
    Model("attention", attention, "Attention", query=0, key=1, value=2, layouts="BNSD"),
    Model("moe", expert_layer, "MoE", up=1, down=2),
)
