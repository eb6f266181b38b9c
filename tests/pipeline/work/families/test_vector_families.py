import pytest
from descriptions import worked

POOL = "1000,16,2,8"


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "op_class", "elements_moved", "flops"),
    [
        ("Add", "4,8;8", "4,8", "elementwise", 72, 32),
        ("SwiGlu", "4,16", "4,8", "elementwise", 96, 192),
        ("ForeachAddList", "4;8;4;8", "4;8", "elementwise", 36, 12),
        ("RopeWithSinCosCache", "4;4,8;4,8;9999,8", "4,8;4,8", "elementwise", 132, 192),
        ("RmsNorm", "4,8;8", "4,8;4,1", "normalization", 76, 128),
        ("SoftmaxV2", "4,8", "4,8", "softmax", 64, 160),
        ("ReduceSum", "4,8", "4", "reduction", 36, 32),
        ("TopKV2", "4,8", "4,2;4,2", "sort", 48, 32),
        ("MaxPoolWithArgmaxV1", "4,8", "4,2;4,99", "pooling", 48, 32),
        ("MaxPoolGradWithArgmaxV1", "4,8;4,2;4,99", "4,8", "pooling", 48, 32),
        ("AdaptiveAvgPool3dGrad", "4,2;4,8", "4,8", "pooling", 40, 32),
        ("ApplyAdamWV2", "8;8;8;8", None, "optimizer", 56, 96),
        ("ApplyAdamW", "8;8;8;8", "8;8;8", "optimizer", 56, 96),
        ("GatherV2", "9999,8;4", "4,8", "indexing", 68, 0),
        ("GatherV2", "2,8;4", "4,8", "indexing", 52, 0),
        ("Embeddings", "4;9999,8", "4,8", "indexing", 68, 0),
        ("IndexPutV2", "9999,8;4,8;1;2;4", "9999,8", "indexing", 71, 0),
        ("ScatterNdUpdate", "9999,8;4,1;4,8", None, "indexing", 68, 0),
        ("EmbeddingDenseGradV2", "4,8;4;4", "9999,8", "indexing", 72, 0),
        (
            "ReshapeAndCacheNdKernel",
            f"4,2,8;4,2,8;{POOL};{POOL};4",
            f"{POOL};{POOL}",
            "indexing",
            260,
            0,
        ),
        ("ScatterPaKvCache", f"4,2,8;{POOL};4;4,2,8;{POOL}", f"{POOL};{POOL}", "indexing", 260, 0),
        ("Slice", "9999,8;2;2", "4,8", "data_movement", 64, 0),
        ("Transpose", "4,8", "8,4", "data_movement", 64, 0),
        ("MoeDistributeCombineV2", "9999,8;4,2", "4,8", "data_movement", 40, 0),
        ("ZerosLike", "4,8", "4,8", "fill", 32, 0),
    ],
)
def test_traffic_and_flops(op, inputs, outputs, op_class, elements_moved, flops):
    row = worked(op, inputs, outputs)
    assert (row.op_class, row.traffic_bytes) == (op_class, 2 * elements_moved)
    assert (row.vector_flops, row.matrix_flops) == (flops, 0)


@pytest.mark.parametrize(
    ("dtype", "flops", "vector_dtype"),
    [
        ("INT64", 0, None),
        ("BOOL", 0, None),
        ("FLOAT", 8, "float32"),
        ("BFLOAT8_B", 8, "bfloat16"),
        ("FLOAT8_E5M2", 8, "float16"),
    ],
)
def test_only_floats_have_flops(dtype, flops, vector_dtype):
    row = worked("Add", "8;8", "8", dtype)
    assert (row.vector_flops, row.vector_dtype, row.work_basis) == (flops, vector_dtype, "exact")
