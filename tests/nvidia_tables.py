"""Small synthetic tables in aiconfigurator's layout. Times are given in microseconds."""

from itertools import product

import numpy as np


def row(op_name, us, **cells):
    labels = {"framework": "TRTLLM", "version": "1.0.0", "device": "NVIDIA H100 80GB HBM3"}
    latency = us / 1000 if isinstance(us, int | float) else us
    named = {"op_name": op_name, "kernel_source": "torch_flow"}
    return labels | named | cells | {"latency": latency}


def gemm(m=256, n=512, k=1024, us=20, recipe="float16", **cells):
    return row("gemm", us, **{"gemm_dtype": recipe, "m": m, "n": n, "k": k} | cells)


def attention(op_name="context_attention", us=50, **cells):
    sizes = {"batch_size": 2, "isl": 1024, "num_heads": 8, "num_key_value_heads": 2}
    rest = {"head_dim": 128, "beam_width": 1, "attn_dtype": "float16", "kv_cache_dtype": "float16"}
    return row(op_name, us, **sizes | rest | {"step": 0} | cells)


def moe(op_name="moe", us=90, **cells):
    layer = {"num_tokens": 64, "hidden_size": 4096, "inter_size": 1536, "topk": 8}
    split = {"num_experts": 128, "moe_tp_size": 2, "moe_ep_size": 4, "distribution": "balanced"}
    return row(op_name, us, **{"moe_dtype": "fp8"} | layer | split | cells)


def nccl(op_name="all_reduce", us=30, dtype="half", gpus=8, size=4096):
    return row(op_name, us, nccl_dtype=dtype, num_gpus=gpus, message_size=size)


def gemm_us(m, n, k):
    """A synthetic H100 that reaches 55% of its peak and 65% of its bandwidth, after 9 us."""
    return 9 + max(2 * m * n * k / (989e6 * 0.55), 2 * (m * k + n * k + m * n) / (3.35e6 * 0.65))


def gemm_grid(slowdown=1.0, noise=0.02, hidden=(), sizes=(256, 512, 1024, 2048, 4096, 8192)):
    """That device's GEMMs, with blank times for the (n, k) pairs `hidden`."""
    random = np.random.default_rng(0)
    return [
        gemm(m, n, k, "" if (n, k) in hidden else slowdown * gemm_us(m, n, k) * float(jitter))
        for m, n, k in product((1, 8, 64, 256, 1024, 4096), sizes, sizes)
        for jitter in [np.exp(random.normal(0, noise))]
    ]
