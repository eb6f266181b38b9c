"""Huawei Ascend: traces from torch_npu and msprof."""
