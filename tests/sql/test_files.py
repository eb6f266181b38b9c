from pathlib import Path

from rooflake import sql


def test_no_line_is_over_100_columns():
    files = list(Path(sql.__file__).parent.rglob("*.sql"))
    assert files
    assert [
        f"{path}:{number}"
        for path in files
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if len(line) > 100
    ] == []


def test_python_reads_the_order_of_bases_from_the_macro():
    assert sql.BASES == ("exact", "lower_bound", "assumed", "unknown")
