import shlex
from pathlib import Path
from typing import Annotated

import typer


def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where the profiles and their lake go.")
    ] = Path("rooflake-demo"),
    lake: Annotated[
        Path | None,
        typer.Option(envvar="ROOFLAKE_LAKE", metavar="DIR", help="Another folder for the lake."),
    ] = None,
) -> None:
    """Land synthetic nightly profiles, and show what the lake then answers."""
    from rooflake.demo.run import NIGHTS, run_demo
    from rooflake.flows.cli.output import note, print_records

    done = run_demo(folder, lake)
    lines = [
        f"Synthetic profiles are in {done.profiles}: {len(NIGHTS)} nights of an LLM training step,",
        "a trial on a newer device, and two matmul tables. No time in them was measured.\n",
        *done.summary.lines()[: None if done.summary.failed else 2],
    ]
    note("\n".join(lines), result=True)
    if done.summary.failed:
        raise typer.Exit(1)
    for question, rows in done.answers().items():
        print(f"\n{question}")
        print_records(rows, "table")
    first, last = (done.names[str(it)] for it in (NIGHTS[0], NIGHTS[-1]))
    commands = (
        ["report", last, "--to", str(folder / "report.html")],
        ["compare", first, last],
        ["query", "SELECT collection, device, workload, kind FROM collections ORDER BY 1"],
        ["export", last, "--to", str(folder / "tables")],
    )
    print("\nTry next:")
    for it in commands:
        note(
            "  " + shlex.join(["rooflake", *it, "--lake", str(lake or folder / "lake")]),
            result=True,
        )
