"""Synthetic Nsight Compute exports: the same launches as a details page or a raw page."""

import csv
import io

LABELS = {
    "gpu__time_duration.sum": "Duration",
    "launch__grid_size": "Grid Size",
    "launch__block_size": "Block Size",
    "launch__cluster_size": "Cluster Size",
    "launch__registers_per_thread": "Registers Per Thread",
    "launch__shared_mem_per_block_static": "Static Shared Memory Per Block",
    "launch__shared_mem_per_block_dynamic": "Dynamic Shared Memory Per Block",
    "launch__shared_mem_per_block_driver": "Driver Shared Memory Per Block",
}


def launch(kernel="gemm", *, grid=264, block=384, registers=168, dynamic=0, cc="9.0", **metrics):
    """A launch. Other `metrics` are (unit, value) by name; None leaves one out."""
    metrics = {
        "gpu__time_duration.sum": ("ns", "12,500"),
        "launch__grid_size": ("", grid),
        "launch__block_size": ("", block),
        "launch__registers_per_thread": ("register/thread", registers),
        "launch__shared_mem_per_block_static": ("byte/block", 0),
        "launch__shared_mem_per_block_dynamic": ("byte/block", dynamic),
        "launch__shared_mem_per_block_driver": ("byte/block", 1024),
    } | metrics
    columns = {"Process ID": 77, "Process Name": "app", "Kernel Name": kernel, "Stream": 7}
    if cc:
        columns |= {"Block Size": f"({block}, 1, 1)", "Grid Size": f"({grid}, 1, 1)", "CC": cc}
    return columns, {name: metric for name, metric in metrics.items() if metric}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return text.getvalue()


def details(*launches):
    header = ["ID", *launches[0][0], "Section Name", "Metric Name", "Metric Unit", "Metric Value"]
    rows = [
        [number, *columns.values(), "Stats", LABELS.get(name, name), unit, value]
        for number, (columns, metrics) in enumerate(launches)
        for name, (unit, value) in metrics.items()
    ]
    return as_csv([[*header, "Rule Name", "Rule Type", "Rule Description"], *rows])


def raw(*launches):
    titles, first = launches[0]
    units = [""] * (len(titles) + 1) + [unit for unit, _ in first.values()]
    rows = [
        [number, *columns.values(), *(metrics[name][1] for name in first)]
        for number, (columns, metrics) in enumerate(launches)
    ]
    return as_csv([["ID", *titles, *first], units, *rows])
