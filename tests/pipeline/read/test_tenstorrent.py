import datetime
import random

import polars as pl
import pytest
from builders import land, read_rows, rows, value, write_csv

import rooflake
from rooflake.read.delimited import sheet

DRAM, L1 = "DEV_0_DRAM_INTERLEAVED", "DEV_0_L1_HEIGHT_SHARDED"


def tensor(*dims, dtype="BFLOAT16", memory=DRAM):
    """Dimensions are numbers, or (padded, logical)."""
    return [1] * (4 - len(dims)) + list(dims), dtype, memory


TILE = tensor(32, 32)


def op(code="Matmul", inputs=(TILE, TILE), outputs=(TILE,), us=10, chip=0, count=None, **more):
    return {"code": code, "inputs": inputs, "outputs": outputs, "us": us, "chip": chip} | (
        {"count": count} | more
    )


def report(path, ops, generation="C", ghz=1.0, arch="wormhole_b0"):
    """A synthetic report. Generation A has bare dimensions, and only C states its architecture."""
    lines, cycle = [], 10**12
    for number, call in enumerate(ops, 1):
        settings = "; ".join(f"'{key}': '{text}'" for key, text in call.get("settings", {}).items())
        firmware_ns = (call["us"] or 0) * 1000 + 600
        line = {
            "OP CODE": call["code"],
            "OP TYPE": call.get("type", "tt_dnn_device"),
            "GLOBAL CALL COUNT": call["count"] or number * 1024 + call["chip"],
            "DEVICE ID": call["chip"],
            **({"DEVICE ARCH": call.get("arch", arch)} if generation == "C" else {}),
            "ATTRIBUTES": f"{{{settings}}}",
            "MATH FIDELITY": call.get("fidelity", "HiFi4"),
            "CORE COUNT": 64,
            "DEVICE FW START CYCLE": cycle,
            "DEVICE FW END CYCLE": (cycle := cycle + round(firmware_ns * ghz)),
            "DEVICE FW DURATION [ns]": firmware_ns,
            "DEVICE KERNEL DURATION [ns]": call["us"] and call["us"] * 1000,
            "METAL TRACE REPLAY SESSION ID": call.get("replay"),
            "DRAM BW UTIL PER CTRL (%)": "[1.0; 2.0]",
        }
        for side, tensors in (("INPUT", call["inputs"]), ("OUTPUT", call["outputs"])):
            for slot in range(2 if generation == "A" else 3):
                dims, dtype, memory = (tensors[slot:] or [([None] * 4, None, None)])[0]
                name = f"{side}_{slot}"
                for axis, size in zip("WZYX", dims, strict=True):
                    padded, logical = size if isinstance(size, tuple) else (size, size)
                    if generation == "A":
                        line[f"{name}_{axis}"] = padded
                    else:
                        line[f"{name}_{axis}_PAD[LOGICAL]"] = dtype and f"{padded}[{logical}]"
                line[f"{name}_LAYOUT"] = dtype and "TILE"
                line |= {f"{name}_DATATYPE": dtype, f"{name}_MEMORY": memory}
        lines.append(line)
    return write_csv(path, lines, lineterminator="\r\n")


def read(path):
    """Each row with its description, and the architecture."""
    found, batch = read_rows(path)
    return found, batch.architecture


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ops_perf_results_2026_02_03_04_05_06.csv"


def test_a_matmul_is_priced_as_it_ran(path, tmp_path):
    a, b = tensor((32, 19), 64, memory=L1), tensor(8, 64, 128, dtype="BFLOAT8_B")
    result = tensor(8, (32, 19), 128, dtype="BFLOAT4_B")
    ops = [
        op("MatmulDeviceOperation", [a, b], [result], fidelity=fidelity)
        for fidelity in ("LoFi", "HiFi4")
    ]
    lake = land([report(path, ops)], tmp_path / "lake", "N150")
    lofi, hifi = lake.records("SELECT * FROM ops ORDER BY line")
    assert lofi["input_shapes"] == [[1, 1, 19, 64], [1, 8, 64, 128]]
    assert (lofi["matrix_flops"], lofi["duration_us"]) == (4_194_304, 10)
    assert lofi["hbm_bytes"] == lofi["traffic_bytes"] == 64 * 1088 + 32 * 576
    assert lofi["compute_us"] == pytest.approx(4_194_304 / (262.144e6 * 0.8))
    assert hifi["compute_us"] == pytest.approx(4 * lofi["compute_us"])
    assert lofi["date"] == datetime.date(2026, 2, 3)
    assert value(lake, "SELECT sum(value) FROM counters WHERE name = 'CORE COUNT'") == 128
    assert rows(lake, "SELECT kernel_us, busy_us FROM stored.sources") == [(20, 20)]


def test_one_op_has_one_signature_in_every_header_generation(tmp_path):
    window = "SlidingWindowConfig(batch_size=1; input_hw=(8;8); window_hw=(3;5); stride_hw=(1;1))"
    conv = {"input_tensor_shape": "{1; 8; 8; 32}", "sliding_window_config": window}
    relu = "UnaryWithParam(op_type=UnaryOpType::RELU;param={})"
    add = {"binary_op_type": "BinaryOpType::ADD"}
    spellings = {
        "A": [("Matmul", {}), ("OptimizedConvNew", conv | {"fuse_relu": "true"}), ("Binary", add)],
        "B": [
            ("MinimalMatmulOp", {"bcast_batch": "1"}),
            ("OptimizedConvNew", conv | {"activation": "relu"}),
            ("BinaryDeviceOperation", add),
        ],
        "C": [
            ("MatmulDeviceOperation", {"transpose_a": "false", "transpose_b": "false"}),
            ("Conv2dDeviceOperation", conv | {"activation": relu, "groups": "1"}),
            ("BinaryNgDeviceOperation", add | {"is_sfpu": "false"}),
        ],
    }
    inputs = [tensor((32, 19), 32), TILE]
    files = [
        report(
            tmp_path / f"{name}.csv", [op(code, inputs, settings=more) for code, more in ops], name
        )
        for name, ops in spellings.items()
    ]
    lake = land(files, tmp_path / "lake", "N150")
    query = "SELECT op, attributes, count(*) FROM ops GROUP BY op, attributes, signature_id"
    assert set(rows(lake, query)) == {
        ("Matmul", None, 3),
        ("Conv2d", "function=relu|in_channels=32|kernel_h=3|kernel_w=5", 3),
        ("Binary", "function=add", 3),
    }


def test_settings_that_change_cost_are_attributes(path):
    attention = {"is_causal": "true", "ring_size": "2", "sliding_window_size": "128"}
    ops = [
        op(settings={"transpose_b": "true"}),
        op("RingJointSDPADeviceOperation", settings=attention),
        op("Softmax", settings={"is_causal_mask": "true"}),
        op("LayerNormPreAllGather", settings={"norm_type": "LayerNormType::RMSNORM"}),
    ]
    assert read(report(path, ops))[0]["attributes", "collective"].rows() == [
        ("transpose_b=true", None),
        ("causal=true|ring_size=2|window=128", None),
        (None, None),
        ("function=rmsnorm", None),
    ]


def test_four_chips_make_one_call_that_took_as_long_as_the_slowest(path, tmp_path):
    times = [10, 11, 40, 12]
    gather = {"outputs": [tensor(32, 128)], "inputs": [TILE], "settings": {"ring_size": "4"}}
    ops = [op(us=us, chip=chip, count=1024 + chip) for chip, us in enumerate(times)]
    ops += [
        op("AllGather", us=us, chip=chip, count=2048 + chip, **gather)
        for chip, us in enumerate(times)
    ]
    lake = land([report(path, ops)], tmp_path / "lake", "T3K")
    assert value(lake, "SELECT count(*) FROM ops") == 8
    assert rows(lake, "SELECT op_type, duration_us FROM calls ORDER BY ALL") == [
        ("AllGather", 40),
        ("Matmul", 40),
    ]
    fastest = "SELECT min(duration_us) FROM ops WHERE collective IS NOT NULL GROUP BY call_id"
    assert value(lake, fastest) == 10


@pytest.mark.parametrize("order", ["by_call", "by_chip"])
@pytest.mark.parametrize("counts", ["op_numbers", "plain", "replays", "replays_without_ids"])
def test_calls_are_found_however_rows_are_counted_and_ordered(path, monkeypatch, order, counts):
    monkeypatch.setattr(sheet, "BLOCK_BYTES", 4000)
    chance, ops = random.Random(7), []
    for call in range(12):
        for chip in chance.sample(range(4), 4):
            number = call % 3 + 1 if counts.startswith("replays") else call + 1
            ops.append(
                op(
                    ["Matmul", "Matmul", "Softmax"][call % 3],
                    us=chance.choice([5, 6, 7, 8]),
                    chip=chip,
                    count=len(ops) + 1 if counts == "plain" else number * 1024 + chip,
                    replay=call // 3 if counts == "replays" else None,
                    call=call,
                )
            )
    if order == "by_chip":
        ops.sort(key=lambda call: call["chip"])
    found = read(report(path, ops))[0].with_columns(call=pl.Series([call["call"] for call in ops]))
    assert found["call_id"].n_unique() == found["call_id", "call"].n_unique() == 12
    slowest = found.group_by("call").agg(pl.col("duration_us").max())
    assert sorted(found.filter("counted")["call", "duration_us"].rows()) == sorted(slowest.rows())


def test_ops_on_different_chips_are_different_calls(path):
    assert read(report(path, [op(chip=0), op(chip=1)]))[0]["counted"].to_list() == [True, True]


def test_a_damaged_or_untimed_chip_does_not_stand_for_its_call(path):
    ops = [
        op(us=None, chip=0, count=1024),
        op(inputs=[tensor("x", 32)], us=99, chip=1, count=1025),
        op(us=5, chip=2, count=1026),
        op(us=-1, chip=3, count=1027),
        op(us=None),
    ]
    assert read(report(path, ops))[0]["counted", "duration_us", "detail"].rows() == [
        (False, None, None),
        (False, 99, "INPUT_0_Y is 'x[x]', not a size such as 32 or 32[19]"),
        (True, 5, None),
        (False, None, "DEVICE KERNEL DURATION [ns] is negative"),
        (True, None, None),
    ]


def test_signposts_and_host_rows_are_not_ops(path):
    ops = [op("start, again", type="signpost", us=None), op("(torch) add", type="python_fallback")]
    assert read(report(path, ops))[0]["op_name", "rule", "duration_us", "counted"].rows() == [
        ("start, again", "signpost", None, False),
        ("(torch) add", "host_op", None, False),
    ]


def test_a_spreadsheets_line_of_totals_is_not_counted(path):
    found = read(report(path, [op(), op("Total", type=None)]))[0]
    assert found["rule", "counted"].rows() == [(None, True), ("empty_cell", False)]


@pytest.mark.parametrize(
    ("column", "rule"), [("DEVICE FW END CYCLE", "not_a_number"), ("PM IDEAL [ns]", None)]
)
def test_an_unreadable_counter_rejects_its_row_only_if_it_is_used(path, column, rule):
    frame = pl.read_csv(report(path, [op()]), infer_schema=False)
    frame.with_columns(pl.lit("#REF!").alias(column)).write_csv(path)
    assert read(path)[0]["rule"].item() == rule


def test_dimensions_may_be_saved_as_floats_or_with_thousands_marks(path):
    found = read(report(path, [op(inputs=[tensor("32.0", "1,280")])], "A"))[0]
    assert found["input_shapes"].item() == "1,1,32,1280"


def test_collectives_are_sized_by_each_chips_input(path):
    whole, scratch = tensor(32, 128), tensor(2, 1, 32, 128)
    line = {"cluster_axis": "0", "num_links": "2", "ring_size": "4", "topology": "Topology::Linear"}
    ring = {"cluster_axis": "std::nullopt", "ring_size": "8", "topology": "Topology::Ring"}
    fused = {"all_gather": "AllGatherAsync(num_links=1;ring_size=4;topology=Topology::Torus)"}
    ops = [
        op("ReduceScatterMinimalAsyncDeviceOperation", [whole], [scratch, TILE], settings=line),
        op("ReduceScatter", [whole], [scratch, TILE]),
        op("AllGatherDeviceOperation", [TILE], [whole], settings={"topology": "Topology::Mesh"}),
        op("AllReduceAsync", [tensor(32, 32, dtype="BFLOAT8_B")], settings=ring),
        op("AllToAllAsync", [TILE]),
        op("AllGatherMatmulAsync", settings=fused),
    ]
    found = read(report(path, ops))[0]
    assert found["op", "group_size", "message_bytes", "placement"].rows() == [
        ("reduce_scatter", 4, 8192, "axis=0|links=2|topology=line"),
        ("reduce_scatter", 4, 8192, None),
        ("all_gather", 4, 2048, "topology=mesh_2d_no_wrap"),
        ("all_reduce", 8, 1088, "topology=ring"),
        ("all_to_all", None, 2048, None),
        ("AllGatherMatmulAsync", 4, 2048, "links=1|topology=torus_2d"),
    ]


@pytest.mark.parametrize(
    ("generation", "ghz", "architecture"),
    [("A", 1.0, "wormhole"), ("B", 1.35, "blackhole"), ("B", 0.8, None), ("C", 1.35, "wormhole")],
)
def test_the_architecture_is_stated_or_follows_from_the_clock(path, generation, ghz, architecture):
    found, named = read(report(path, [op(), op()], generation, ghz))
    assert named == architecture
    assert found["start_ns"].diff()[1] == 10_600


def test_a_device_or_a_row_of_another_architecture_fails_the_file(path, tmp_path):
    mixed = report(tmp_path / "mixed.csv", [op(), op(arch="blackhole")])
    files = [report(path, [op()], "A", ghz=1.35), mixed]
    failed = rooflake.backfill(files, tmp_path / "lake", device="N150").failed
    assert "from a blackhole chip, but N150 is wormhole" in failed[str(path)]
    assert "both blackhole and wormhole" in failed[str(mixed)]


@pytest.fixture(scope="module")
def real(corpus, tmp_path_factory):
    lake = tmp_path_factory.mktemp("lake")
    reports = set((corpus / "tenstorrent").glob("*.csv"))
    wormhole = {
        path for path in reports if path.match("wh_*") or "SEG" in path.name or "bfp4" in path.name
    }
    land(sorted(wormhole), lake, "N150")
    return land(sorted(reports - wormhole), lake, "P150x8")


def test_every_row_of_the_public_reports_is_accounted_for(real, corpus):
    for path in (corpus / "tenstorrent").glob("*.csv"):
        kinds = pl.read_csv(path, infer_schema=False)["OP TYPE"]
        ops = (kinds == "tt_dnn_device").sum()
        query = "SELECT rows_read, rows_kept, rows_rejected FROM sources WHERE source = ?"
        assert rows(real, query, str(path)) == [(len(kinds), ops, len(kinds) - ops)]
    assert rows(real, "SELECT DISTINCT reason FROM rejected") == [("not_an_op",)]
    assert value(real, "SELECT count(*) FROM ops WHERE counted AND source LIKE '%8xp150%'") == 26


def test_tt_perf_reports_matmul_flops_are_reproduced(real, expected):
    ours = rows(
        real, "SELECT parse_filename(source), line, op_type, duration_us, matrix_flops FROM ops"
    )
    theirs = pl.read_csv(expected / "tenstorrent_matmul_flops.csv").rows()
    assert len(theirs) == 606
    assert set(theirs) <= set(ours)


def test_collectives_on_eight_p150s_are_priced_near_their_mean_times(real):
    query = """
        SELECT any_value(roofline_us) / avg(duration_us) FROM ops
        WHERE collective IS NOT NULL GROUP BY collective, message_bytes
    """
    assert [ratio for (ratio,) in rows(real, query)] == pytest.approx([1] * 4, abs=0.2)
