import random

import polars as pl
import pytest
from descriptions import describe, frame, worked

from rooflake.read.aiconfigurator.op_table import AICONFIGURATOR
from rooflake.read.ascend.op_table import ASCEND
from rooflake.read.tenstorrent.op_table import TENSTORRENT
from rooflake.schema.derived import WORK
from rooflake.tensors import tidy
from rooflake.work import work


def test_an_op_with_no_model_moves_its_tensors_once():
    row = worked("MyKernel", "4,8", "4,8")
    assert (row.op_class, row.work_basis) == ("unknown", "lower_bound")
    assert (row.traffic_bytes, row.matrix_flops, row.vector_flops) == (128, None, None)


@pytest.mark.parametrize(("op", "op_class"), [("MyKernel", "unknown"), ("MatMulV3", "matmul")])
def test_no_shapes_is_null_and_not_zero(op, op_class):
    row = worked(op, None, None)
    assert (row.op_class, row.work_basis, row.too_large) == (op_class, "unknown", False)
    assert row.hbm_bytes is row.traffic_bytes is row.matrix_flops is None


def test_counted_traffic_wins():
    assert worked("Add", "4;4", "4", counted_traffic_bytes=7).traffic_bytes == 7
    row = worked("kernel", None, None, counted_traffic_bytes=7)
    assert (row.traffic_bytes, row.hbm_bytes, row.work_basis) == (7, None, "lower_bound")


@pytest.mark.parametrize(("size", "basis"), [(1024, "exact"), (None, "unknown")])
def test_a_collective_needs_its_size(size, basis):
    row = worked(
        "all_reduce", None, None, collective="all_reduce", group_size=8, message_bytes=size
    )
    assert (row.op_class, row.work_basis, row.matrix_flops) == ("collective", basis, 0)
    assert row.hbm_bytes is row.traffic_bytes is None


def test_the_weakest_basis_wins_and_every_reason_is_given():
    row = worked("MyKernel", "4;4;", "4", input_dtypes="DT_NEW;FLOAT;65535", assumption="a guess")
    assert (row.work_basis, row.unknown_dtypes) == ("assumed", "DT_NEW")
    assert [caveat[:8] for caveat in row.work_detail.split("; ")] == [
        "no model",
        "unknown ",
        "a guess",
    ]


def test_dtypes_line_up_with_the_shapes():
    row = worked("Add", "4;4;4", "4;4", input_dtypes="FLOAT;DT_BF16", output_dtypes=None)
    assert (row.input_types, row.output_types) == ("float32;bfloat16;", "float32;bfloat16")
    assert (row.work_basis, row.unknown_dtypes) == ("assumed", None)


def test_work_as_it_ran_is_kept_apart_from_logical_work():
    row = worked(
        "Matmul",
        "1,1,32,64;1,1,64,32",
        "1,1,32,32",
        input_logical_shapes="1,1,19,64;1,1,64,32",
        output_logical_shapes="1,1,19,32",
        input_on_chip="1;0",
    )
    assert (row.m, row.matrix_flops, row.traffic_bytes) == (19, 2 * 32 * 32 * 64, 4096 + 2048)
    assert row.logical_matrix_flops == 2 * 19 * 32 * 64
    assert row.logical_hbm_bytes == row.logical_traffic_bytes == 2432 + 4096 + 1216


@pytest.mark.parametrize(
    ("op", "op_class"),
    [
        ("AddAiCore", "elementwise"),
        ("LayerNormV3WithImplMode", "normalization"),
        ("reshape_and_cache_200000000", "indexing"),
        ("mla_preprocess_0_mix_aic", "matmul"),
        ("ReduceSumD", "reduction"),
        ("ForeachAddcdivScalarList", "elementwise"),
        ("InplaceApplyAdadelta", "optimizer"),
        ("RotaryEmbeddingLlama", "elementwise"),
        ("LayerNormPreAllGather", "normalization"),
        ("MyMatMul", "unknown"),
        ("MatMulAndMore", "unknown"),
    ],
)
def test_ops_match_by_their_whole_name(op, op_class):
    assert worked(op, "4", "4").op_class == op_class


def test_no_rows():
    assert set(WORK.schema) < set(work(tidy(frame())).columns)


def random_rows(seed):
    """Every model, with shapes, dtypes, formats and attributes that mostly make no sense."""
    pick = random.Random(seed)

    def listed(choices, count, separator=";"):
        return separator.join(pick.choices(choices, k=count))

    def side(name):
        count = pick.choice([0, 1, 2, 3, 3, 7, 26])
        dims = ["0", "1", "1", "2", "8", "16", "16", "16", "128", "128"] * 9 + ["9" * 18, "9" * 30]
        shapes = [listed(dims, pick.randrange(7), ",") for _ in range(count)]
        return {
            f"{name}_shapes": ";".join(shapes) if count else None,
            f"{name}_dtypes": listed(["FLOAT", "INT32", "BOOL", "INT64", "X", ""], count),
            f"{name}_formats": listed(["ND", "FRACTAL_NZ", "NC1HWC0", "FRACTAL_Z"], count),
            f"{name}_on_chip": pick.choice([None, listed("01", count)]),
        }

    names = """topk ep window causal avg_seq_len groups kernel_h transpose_a runtime_input_layout
        runtime_actual_seq_lengths_values runtime_actual_seq_lengths_kv_values ring_size"""
    values = ["0", "-1", "2", "nan", "inf", "true", "TND", "4,8", "8,4,x", ""]
    tables = (ASCEND, TENSTORRENT, AICONFIGURATOR)
    ops = {entry.model: op for table in tables for op, entry in table.entries.items()}
    return [
        {
            "op": op,
            "attributes": "|".join(
                f"{name}={pick.choice(values)}" for name in names.split() if pick.random() < 0.4
            ),
            **side("input"),
            **side("output"),
        }
        for op in [*ops.values(), "ForeachAbs", None] * 40
    ]


def test_any_op_with_any_shapes_gives_sound_amounts_whatever_its_neighbours():
    rows = tidy(frame(*random_rows(seed=0)))
    result = work(rows)
    assert result["op", "input_shapes"].equals(rows["op", "input_shapes"])
    assert result.select(WORK.schema.names()).schema == WORK.schema
    amounts = pl.col("^.*_(flops|bytes)$", "batch", "m", "n", "k").cast(pl.Float64)
    assert result.filter(pl.any_horizontal((amounts < 0) | ~amounts.is_finite())).is_empty()
    explained = (pl.col("work_basis") == "exact") == pl.col("work_detail").is_null()
    assert result.filter(~explained).is_empty()
    assert work(rows.gather_every(61)).equals(result.gather_every(61))


def signature(*arguments, **cells):
    return work(tidy(frame(describe(*arguments, **cells))))["signature"][0]


def test_a_signature_is_the_same_in_every_header_generation():
    old = signature("Slice", "4,8;;2", "4", input_dtypes="FLOAT;UNDEFINED;INT64", op_type="Old")
    assert old == signature(
        "Slice",
        "4,8;;2;;",
        "4",
        input_dtypes="DT_FLOAT32;DT_UNDEFINED;INT64;DT_UNDEFINED;DT_UNDEFINED",
        input_formats="FORMAT_ND;NULL;ND;NULL;NULL",
        input_logical_shapes="3,8;;2;;",
        context="a=b",
    )


def test_absent_attention_inputs_are_left_out_whatever_their_dtype():
    shapes = "8,1,64;8,1,64;8,1,64"
    assert signature("FlashAttentionScore", shapes, "8,1,64") == signature(
        "FlashAttentionScore", shapes + ";;;", "8,1,64"
    )


def test_whatever_changes_cost_changes_the_signature():
    base = describe("Mul", "4;", "4")
    changes = [
        {},
        {"op": "Add"},
        {"input_shapes": ";4"},
        {"input_dtypes": "FLOAT16;DT_BF16"},
        {"input_dtypes": "DT_BF16;FLOAT"},
        {"output_formats": "FRACTAL_NZ"},
        {"output_on_chip": "1"},
        {"attributes": "a=1"},
        {"math_fidelity": "LoFi"},
        {"group_size": 2},
        {"message_bytes": 2},
        {"placement": "tier=1"},
    ]
    signatures = work(tidy(frame(*(base | change for change in changes))))["signature"]
    assert signatures.n_unique() == len(changes)
