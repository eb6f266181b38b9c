import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.attributes import attribute_text, parse_record, split_attributes
from rooflake.schema.recorded import GROUP_PLACEMENT

VALUES = st.none() | st.text("a1 =,é", max_size=4)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=6))
def test_attributes_come_back_from_their_text(values):
    frame = pl.DataFrame(values, {"ep": pl.String, "step": pl.String}, orient="row")
    text = frame.select(attribute_text({name: pl.col(name) for name in frame.columns})).to_series()
    found = {name: column.to_list() for name, column in split_attributes(text).items()}
    assert found == {column.name: column.to_list() for column in frame if column.count()}


def test_a_value_that_is_no_count_states_nothing():
    text = pl.Series(
        ["axis=0|ranks=0,8|topology=ring", "links=-1|ranks=0,x|tier=two|other=1", None]
    )
    fields = pl.select(parse_record(GROUP_PLACEMENT, text)).unnest("group_placement")
    assert fields.rows() == [([0, 8], None, "ring", 0, None), (None,) * 5, (None,) * 5]
