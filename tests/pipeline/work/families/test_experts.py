import pytest
from descriptions import slots, worked


def test_a_grouped_matmul_holds_every_expert_and_reads_the_fewest():
    row = worked("GroupedMatmul", "8,7168;256,7168,2048", "8,2048", input_dtypes="INT8;INT8")
    activations = 8 * 7168 + 8 * 2048 * 2
    assert row.hbm_bytes - activations == 3_758_096_384
    assert row.traffic_bytes - activations == 7168 * 2048
    assert (row.matrix_flops, row.work_basis) == (2 * 8 * 7168 * 2048, "lower_bound")


@pytest.mark.parametrize(
    ("op", "weight", "dtype", "layout", "columns"),
    [
        ("GroupedMatmul", "4,128,64", "INT8", "ND", 128),
        ("GroupedMatmul", "4,4,4,16,32", "INT8", "FRACTAL_NZ", 128),
        ("GroupedMatmul", "4,64,16", "INT32", "ND", 128),
        ("GroupedMatmulSwigluQuant", "4,64,128", "INT8", "ND", 64),
    ],
)
def test_weight_layouts(op, weight, dtype, layout, columns):
    cells = {"input_dtypes": f"INT8;{dtype}", "input_formats": f"ND;{layout}"}
    row = worked(op, f"10,64;{weight}", f"10,{columns}", **cells)
    assert (row.m, row.n, row.k, row.compute_dtype) == (10, 128, 64, "int8")


def test_the_weights_gradient_sums_over_the_tokens():
    row = worked("GroupedMatmul", "100,64;100,32", "4,64,32")
    assert (row.matrix_flops, row.work_basis) == (2 * 100 * 64 * 32, "exact")
    assert row.traffic_bytes == row.hbm_bytes


@pytest.mark.parametrize(("topk", "ep", "active"), [(2, 1, 2), (8, 1, 4), (6, 4, 2), (2, 8, 1)])
def test_an_expert_layer(topk, ep, active):
    row = worked("MoE", "16,64;4,256,64;4,64,128", "16,64", attributes={"topk": topk, "ep": ep})
    assert row.matrix_flops == pytest.approx(6 * 16 * topk * 64 * 128 / ep)
    assert row.traffic_bytes == active * 3 * 128 * 64 * 2 + 2048 + 2048 // ep


def test_a_layer_fused_with_its_exchange_takes_topk_from_the_expert_ids():
    dtypes = "DT_BF16;INT8;INT8;INT32"
    row = worked("DispatchFFNCombine", "16,64;4,64,256;4,128,64;16,2", "16,64", input_dtypes=dtypes)
    assert (row.op_class, row.compute_dtype, row.work_basis) == ("moe", "int8", "lower_bound")
    assert row.matrix_flops == 6 * 16 * 2 * 64 * 128


def test_the_latent_prolog_does_not_read_its_caches():
    caches = {"_10": "9000,128,1,32", "_11": "9000,128,1,8"}
    inputs = slots(_0="4,64", _1="64,16", _2="16,48", _3="2,16,32", _4="64,40", **caches)
    row = worked("MlaProlog", inputs, "4,2,32")
    weights = 1024 + 768 + 1024 + 2560
    assert (row.matrix_flops, row.traffic_bytes) == (8 * weights, 2 * (weights + 256 + 256))
