"""A sweep as a table and a plot."""

from itertools import cycle
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from rooflake.errors import UsageError
from rooflake.sizes import format_bytes

_CURVE = ("device", "topology", "group_size")


def write_sweep(costs: pl.DataFrame, folder: str | Path) -> list[Path]:
    """Write a sweep as `summary.csv` and `sweep.png`, and return their paths."""
    table, plot = Path(folder, "summary.csv"), Path(folder, "sweep.png")
    if Path(folder).is_file():
        raise UsageError(f"{folder} is a file; give --to a folder")
    table.parent.mkdir(parents=True, exist_ok=True)
    costs.write_csv(table)
    _plot(costs).savefig(plot, dpi=130)
    return [table, plot]


def _plot(costs: pl.DataFrame) -> Figure:
    panels = costs.partition_by("collective")
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    legend_inches = 0.12 * costs.n_unique(_CURVE)
    figure = Figure(figsize=(11, 4 * rows + 0.8 + legend_inches), layout="constrained")
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place)
        # Curves often coincide, so each has its own dashes and hollow marker.
        styles = cycle(zip(cycle(["-", "--", ":", "-."]), "os^Dv<>"))
        for (device, topology, size), line in panel.partition_by(_CURVE, as_dict=True).items():
            dashes, marker = next(styles)
            axes.loglog(
                line["message_bytes"].to_list(),
                line["total_us"].to_list(),
                linestyle=dashes,
                marker=marker,
                markersize=4,
                fillstyle="none",
                label=f"{device}, {topology}, {size} ranks",
            )
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(lambda size, _: format_bytes(size).replace(".00", ""))
        axes.set(title=panel["collective"][0], xlabel="Each rank's input", ylabel="Time (µs)")
        axes.grid(alpha=0.3)
    figure.suptitle("Modelled collective time: links plus static cost")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
