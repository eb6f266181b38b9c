import pytest

from rooflake.errors import UsageError
from rooflake.own_files import replace_own_files


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".record")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_only_its_own_files_are_replaced_or_deleted(tmp_path):
    (tmp_path / "mine").write_bytes(b"0")
    replace_own_files(tmp_path, {"a/old": b"1", "same": b"2", "changed": b"3"}, ".record")
    stamp = (tmp_path / "same").stat().st_mtime_ns
    replace_own_files(tmp_path, {"same": b"2", "changed": b"4"}, ".record")
    assert contents(tmp_path) == {"mine": b"0", "same": b"2", "changed": b"4"}
    assert (tmp_path / "same").stat().st_mtime_ns == stamp


@pytest.mark.parametrize("files", [{"a": b"2"}, {"b": b"2"}])
def test_an_edited_file_stops_it_before_any_change(tmp_path, files):
    replace_own_files(tmp_path, {"a": b"1"}, ".record")
    (tmp_path / "a").write_bytes(b"edited")
    with pytest.raises(UsageError, match="not as rooflake wrote it"):
        replace_own_files(tmp_path, files, ".record")
    assert contents(tmp_path) == {"a": b"edited"}


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out" / "a").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UsageError, match="leads somewhere else"):
        replace_own_files(tmp_path / "out", {"a/b": b"1"}, ".record")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("record", "message"), [("[", "is damaged"), ('{"../x": []}', "leads somewhere else")]
)
def test_a_bad_record_is_refused(tmp_path, record, message):
    (tmp_path / ".record").write_text(record)
    with pytest.raises(UsageError, match=message):
        replace_own_files(tmp_path, {"a": b"1"}, ".record")
