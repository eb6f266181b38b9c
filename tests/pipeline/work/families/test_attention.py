import pytest
from descriptions import slots, worked

B, N, KV, S, D = 2, 8, 2, 256, 64
TRIANGLE = S * (S + 1) // 2
LAYOUTS = {
    "BSH": lambda heads: f"{B},{S},{heads * D}",
    "SBH": lambda heads: f"{S},{B},{heads * D}",
    "BNSD": lambda heads: f"{B},{heads},{S},{D}",
    "BSND": lambda heads: f"{B},{S},{heads},{D}",
}
STATS = f"{B},{N},{S},8"


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_training_attention_in_every_layout(layout):
    q, k = layout(N), layout(KV)
    full = worked("FlashAttentionScore", f"{q};{k};{k}", f"{STATS};{STATS};;{q}")
    assert (full.batch, full.m, full.n, full.k) == (B * N, S, S, D)
    assert (full.matrix_flops, full.work_basis) == (4 * B * N * S * S * D, "exact")
    assert full.traffic_bytes == full.hbm_bytes
    masked = worked("FlashAttentionScore", f"{q};{k};{k};;;;2048,2048", f"{STATS};{STATS};;{q}")
    assert (masked.matrix_flops, masked.work_basis) == (4 * B * N * TRIANGLE * D, "assumed")


@pytest.mark.parametrize("gap", ["", ";;;"], ids=["absent inputs dropped", "kept"])
def test_the_backward_pass_is_two_and_a_half_forward_passes(gap):
    q, k = LAYOUTS["SBH"](N), LAYOUTS["SBH"](KV)
    row = worked(
        "FlashAttentionScoreGrad",
        f"{q};{k};{k};{q};{gap}2048,2048;{STATS};{STATS};;{q}",
        f"{q};{k};{k}",
        input_dtypes=f"BF16;BF16;BF16;BF16;{gap}BOOL;FLOAT;FLOAT;BF16;BF16",
    )
    assert row.matrix_flops == 10 * B * N * TRIANGLE * D


def test_packed_sequences_are_not_one_long_one():
    q, stats = f"{B * S},{N},{D}", f"{B * S},{N},8"
    forward = worked(
        "FlashAttentionScore", slots(_0=q, _1=q, _2=q, _8="2"), f"{stats};{stats};;{q}"
    )
    backward = worked(
        "FlashAttentionScoreGrad",
        f"{q};{q};{q};{q};{stats};{stats};;{q};;2;2",
        f"{q};{q};{q}",
        input_dtypes="BF16;BF16;BF16;BF16;FLOAT;FLOAT;BF16;BF16;INT64;INT64;INT64",
    )
    assert (forward.matrix_flops, forward.work_basis) == (4 * B * N * S * S * D, "lower_bound")
    assert backward.matrix_flops == 2.5 * forward.matrix_flops


@pytest.mark.parametrize("layout", ["BSH", "BNSD", "BSND"])
def test_prefill_without_softmax_outputs(layout):
    q, k = LAYOUTS[layout](N), LAYOUTS[layout](KV)
    assert worked("PromptFlashAttention", f"{q};{k};{k}", q).matrix_flops == 4 * B * N * S * S * D


@pytest.mark.parametrize("op", ["Attention", "IncreFlashAttention", "FusedInferAttentionScore"])
@pytest.mark.parametrize("heads", [1, 128])
def test_query_heads_share_the_cache_traffic(op, heads):
    q = f"1,{heads},1,128"
    row = worked(op, f"{q};1,1,4096,128;1,1,4096,128", q)
    assert row.traffic_bytes - 2 * heads * 256 == 2 * 4096 * 256
    assert (row.matrix_flops, row.work_basis) == (4 * heads * 4096 * 128, "exact")


@pytest.mark.parametrize(
    ("queries", "keys", "window"), [(9, 9, 4), (3, 9, 99), (1, 9, 4), (9, 3, 99)]
)
def test_causal_windows_equal_a_count_of_the_mask(queries, keys, window):
    seen = [
        key
        for query in range(keys - queries, keys)
        for key in range(keys)
        if query - window < key <= query
    ]
    attributes = {"causal": "true", "window": window}
    inputs = f"1,1,{queries},8;1,1,{keys},8;1,1,{keys},4"
    row = worked("Attention", inputs, f"1,1,{queries},4", attributes=attributes)
    assert row.matrix_flops == 2 * len(seen) * (8 + 4)
    assert row.traffic_bytes == (queries + len(set(seen))) * (8 + 4) * 2


def paged(q, pool="3238,128,512", **attributes):
    inputs = slots(_0=q, _1=pool, _2=pool, _4="2048,2048", _5="2", _6="2", _14="2,64")
    return worked("FusedInferAttentionScore", inputs, q, attributes=attributes)


@pytest.mark.parametrize("pool", ["3238,128,512", "3238,4,128,128", "3238,4,8,128,16"])
@pytest.mark.parametrize(
    ("attributes", "keys", "basis"),
    [
        ({}, 2, "lower_bound"),
        ({"avg_seq_len": 1000}, 2000, "exact"),
        ({"avg_seq_len": 1000, "runtime_avg_seq_len": 50}, 100, "exact"),
        ({"avg_seq_len": 1000, "runtime_actual_seq_lengths_kv_values": "30,40"}, 70, "exact"),
        ({"runtime_actual_seq_lengths_kv_values": "30,many"}, 2, "lower_bound"),
    ],
)
def test_paged_decode_reads_its_sequences_and_not_the_pool(pool, attributes, keys, basis):
    row = paged("2,16,128", pool, **attributes)
    assert row.traffic_bytes == 2 * 8192 + keys * 2 * 512 * 2
    assert (row.matrix_flops, row.work_basis) == (4 * 16 * 128 * keys, basis)


def test_packed_queries_list_running_totals():
    row = paged(
        "4,16,128",
        runtime_actual_seq_lengths_values="3,4",
        runtime_actual_seq_lengths_kv_values="10,20",
        runtime_sparse_mode=3,
    )
    assert (row.matrix_flops, row.work_basis) == (4 * 16 * 128 * (8 + 9 + 10 + 20), "exact")


def test_latent_attention_reads_one_cache_and_adds_the_rope_width():
    q, pool = "4,16,1,512", "1135,1,128,512"
    inputs = slots(_0=q, _1=pool, _2=pool, _6="4", _14="4,64", _24="4,16,1,64", _25="1135,1,128,64")
    row = worked("FusedInferAttentionScore", inputs, "16,4,1,512", attributes={"avg_seq_len": 2048})
    assert row.matrix_flops == 2 * 4 * 16 * 2048 * (576 + 512)
    assert row.traffic_bytes == 2 * (4 * 2048 * 576 + 4 * 16 * (576 + 512))


def test_sparse_attention_sees_only_the_selected_keys():
    pool = "1766,128,1,512"
    inputs = f"2,16,512;{pool};{pool};2,1,2048;2,1584;2;2;2,16,64;1766,128,1,64"
    row = worked("SparseFlashAttention", inputs, "2,16,512", attributes={"avg_seq_len": 50_000})
    assert row.matrix_flops == 2 * 2 * 16 * 2048 * (576 + 512)


@pytest.mark.parametrize(
    ("op", "inputs", "output"),
    [
        ("PagedAttentionMaskNdKernel", "4,16,128;900,128,2,128;900,128,2,128;4,30", "4,16,128"),
        ("UnpadFlashAttentionNdKernel", "4,16,128;4,2,128;4,2,128", "4,16,128"),
        ("SdpaDecode", "1,4,16,128;4,2,900,128;4,2,900,128", "1,4,16,128"),
    ],
)
def test_with_no_lengths_a_token_sees_only_itself(op, inputs, output):
    row = worked(op, inputs, output)
    assert (row.matrix_flops, row.work_basis) == (4 * 4 * 16 * 128, "lower_bound")
    assert row.traffic_bytes == 2 * 2 * 4 * (16 + 2) * 128


def test_a_pool_without_its_block_table_is_not_mistaken_for_keys():
    pool = "12307,128,128"
    row = worked("FusedInferAttentionScore", f"128,4,128;{pool};{pool};;;128;128", "128,4,128")
    assert (row.matrix_flops, row.work_basis) == (None, "unknown")
