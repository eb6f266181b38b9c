import pytest
from descriptions import worked

NZ = "FRACTAL_NZ"


def sizes(row):
    return row.batch, row.m, row.n, row.k


@pytest.mark.parametrize("inputs", ["8,32;32,16", "8,32;16,32", "32,8;32,16", "32,8;16,32"])
def test_the_output_decides_the_transposes(inputs):
    row = worked("MatMulV3", inputs, "8,16")
    assert sizes(row) == (1, 8, 16, 32)
    assert (row.matrix_flops, row.vector_flops, row.work_basis) == (8192, 0, "exact")


@pytest.mark.parametrize(
    ("inputs", "output"),
    [
        ("1,1,32,64;1,8,64,128", "1,8,32,128"),
        ("8,32,64;64,128", "8,32,128"),
        ("8,32,64;64,128", "256,128"),
    ],
)
def test_the_batch_comes_from_either_operand(inputs, output):
    assert worked("BatchMatMulV2", inputs, output).matrix_flops == 4_194_304


@pytest.mark.parametrize(
    ("inputs", "output"),
    [("8,32;33,16", "8,16"), ("8,32;32,16", "9,16"), ("3,8,32;32,16", "2,8,16")],
)
def test_shapes_that_do_not_fit_get_no_flops(inputs, output):
    row = worked("MatMulV2", inputs, output)
    assert (row.matrix_flops, row.work_basis) == (None, "unknown")
    assert row.hbm_bytes > 0


@pytest.mark.parametrize(
    ("inputs", "formats", "output", "output_format", "expected"),
    [
        ("3072,2048;128,768,16,16", f"ND;{NZ}", "3072,12288", "ND", (3072, 12288, 2048)),
        ("48,5120;256,320,16,32", f"ND;{NZ}", "48,8192", "ND", (48, 8192, 5120)),
        ("9496,256,16,16;64,256,16,16", f"{NZ};{NZ}", "64,9496,16,16", NZ, (151936, 1024, 4096)),
        ("5,100;63,7,16,16", f"ND;{NZ}", "5,1000", "ND", (5, 1000, 100)),
        ("8,32;32,16", f"ND;{NZ}", "8,16", "ND", (8, 16, 32)),
    ],
)
def test_fractal_nz(inputs, formats, output, output_format, expected):
    row = worked("MatMulV2", inputs, output, input_formats=formats, output_formats=output_format)
    assert sizes(row) == (1, *expected)


def test_a_bias_costs_one_vector_flop_a_result_in_a_float_dtype():
    row = worked("QuantBatchMatmulV3", "8,32;32,16;16", "8,16", input_dtypes="INT8;INT8;FLOAT")
    assert (row.compute_dtype, row.vector_dtype, row.vector_flops) == ("int8", "bfloat16", 128)


@pytest.mark.parametrize("weight", ["64,16", "128,8"])
def test_int4_weights_packed_in_int32_compute_in_the_activations_dtype(weight):
    row = worked(
        "WeightQuantBatchMatmulV2", f"4,64;{weight}", "4,128", input_dtypes="FLOAT16;INT32"
    )
    assert (sizes(row), row.compute_dtype) == ((1, 4, 128, 64), "float16")
    assert row.traffic_bytes == 512 + 64 * 128 // 2 + 1024


def test_the_batch_axis_may_be_second():
    assert sizes(worked("TransposeBatchMatMul", "4,16,128;16,128,512", "4,16,512")) == (
        16,
        4,
        512,
        128,
    )


def test_without_an_output_the_flags_decide_the_transposes():
    guessed = worked("MatMul", "64,8;64,8", None)
    stated = worked("MatMul", "64,8;64,8", None, attributes={"transpose_a": "true"})
    assert (sizes(guessed), guessed.work_basis) == ((1, 64, 64, 8), "assumed")
    assert (sizes(stated), stated.work_basis) == ((1, 8, 8, 64), "lower_bound")


@pytest.mark.parametrize(
    ("op", "a", "output", "link", "basis"),
    [
        ("AllGatherMatmul", "16,32", "64,8;64,32", ("all_gather", 4, 1024), "exact"),
        ("MatmulReduceScatter", "64,32", "16,8", ("reduce_scatter", 4, 1024), "exact"),
        ("MatmulAllReduce", "64,32", "64,8", (None, None, None), "lower_bound"),
    ],
)
def test_a_fused_collective_is_sized_where_the_shapes_tell(op, a, output, link, basis):
    row = worked(op, f"{a};32,8", output)
    assert (row.collective, row.group_size, row.message_bytes) == link
    assert (row.matrix_flops, row.work_basis) == (2 * 64 * 8 * 32, basis)
