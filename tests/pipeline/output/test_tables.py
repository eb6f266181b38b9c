from rooflake.output.tables import text_table


def test_numbers_go_right_and_text_left():
    assert text_table(
        ["op", "us", "shape"], [["矩阵乘", 1234.56, [2, 3]], ["Add", None, None]]
    ) == [
        "op           us  shape",
        "------  -------  -----",
        "矩阵乘  1,234.6  [2,3]",
        "Add",
    ]


def test_text_is_neither_markup_nor_cut_short():
    texts = ["[red]x[/] :smile:", "word " * 500 + "end", "a\u2028b"]
    for text in texts:
        assert text_table(["name", "n"], [[text, 1]])[2].split("  ")[0] == text
    assert text_table(["name"], [["\x1b[2J"]])[2] == r"\x1b[2J"


def test_a_cell_of_several_lines_keeps_the_rows_aligned():
    lines = text_table(["text", "n"], [["one\ntwo", 1], ["three", 2]])
    assert lines[2:] == ["one    1", "two", "three  2"]


def test_a_table_without_rows_has_its_header():
    assert text_table(["a", "bc"], []) == ["a  bc", "-  --"]
