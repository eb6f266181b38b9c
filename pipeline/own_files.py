"""Rewrite a set of files in a user's folder, and never touch one that rooflake did not write."""

import json
from collections.abc import Mapping
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from rooflake.errors import UsageError


def replace_own_files(folder: Path, files: Mapping[str, bytes], record_name: str) -> None:
    """Write `files`, by relative path, and delete those of an earlier call that are not among them.

    A hidden record holds the digests of what was written, so that an edited file is left alone.
    """
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; give a folder")
    record = folder / record_name
    digests = {name: [xxh3_128_hexdigest(content)] for name, content in files.items()}
    known = _read_digests(record)
    known |= {name: known.get(name, []) + new for name, new in digests.items()}
    present = {}
    for name in known:
        path = folder / name
        is_inside = ".." not in Path(name).parts and not Path(name).is_absolute()
        if not is_inside or path.resolve() != folder.resolve() / name:
            raise UsageError(f"{path} leads somewhere else; give another folder")
        if path.exists():
            present[name] = xxh3_128_hexdigest(path.read_bytes()) if path.is_file() else None
            if present[name] not in known[name]:
                raise UsageError(
                    f"{path} is not as rooflake wrote it; move it, or give another folder"
                )
    folder.mkdir(parents=True, exist_ok=True)
    # Until the end the record holds both versions, so that a run which is stopped can be repeated.
    _write_atomically(record, json.dumps(known).encode())
    for name in present.keys() - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        if present.get(name) not in digests[name]:
            _write_atomically(folder / name, content)
    _write_atomically(record, json.dumps(digests).encode())


def _read_digests(record: Path) -> dict[str, list[str]]:
    try:
        return {name: list(known) for name, known in json.loads(record.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except ValueError, TypeError, AttributeError:
        raise UsageError(f"{record} is damaged; delete it, or give another folder") from None


def _write_atomically(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a full disk leaves the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{xxh3_128_hexdigest(content)}.partial")
    partial.write_bytes(content)
    partial.replace(path)
