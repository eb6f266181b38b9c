"""A first look at one file: its format, and what its first row and sidecars say."""

import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rooflake.digests import bytes_digest, files_digest
from rooflake.discover.files import stamp_of
from rooflake.discover.paths import collection_folder
from rooflake.errors import SourceError
from rooflake.read.formats import FORMATS
from rooflake.read.recognise import NotAProfileError, recognise
from rooflake.read.text import chunks
from rooflake.schema.ledger import Source

_UNFINISHED = re.compile(r"(\.(tmp|temp|part|partial|crdownload|bak|orig|swp)|~)$", re.IGNORECASE)


def inputs_of(source: Source) -> list[Path]:
    """The file and the sidecars that its rows depend on."""
    path = Path(source.source)
    return [path, *(FORMATS[source.format].sidecars(path) if source.format else [])]


def digests_of(source: Source) -> dict[str, Any]:
    """The ledger's `digest` and `sidecar_digest`. Compressing a file changes neither."""
    path, *sidecars = inputs_of(source)
    return {"digest": bytes_digest(chunks(path, 1 << 20)), "sidecar_digest": files_digest(sidecars)}


def likeness(source: Source) -> Hashable:
    """Equal for two copies of a file. A table takes its op type from its name, so that counts."""
    name = re.split(r"[ .(]|[-_]copy", Path(source.source).name)[0]
    return source.format, name if source.kind == "table" else source.started_ns


def current_stamp(source: Source) -> str | None:
    try:
        return stamp_of(inputs_of(source))
    except OSError:
        return None


def survey(path: Path, encoding: str | None, *, must_land: bool) -> Source:
    """Return a source that has no rows yet. Its status is `landed` if it is worth reading."""
    source = Source(str(path), collection_folder(path), "landed", encoding=encoding)
    try:
        source = replace(source, stamp=stamp_of([path]), size_bytes=path.stat().st_size)
        if _UNFINISHED.search(path.name) and not must_land:
            raise NotAProfileError("a temporary or backup file")
        known, sheet = recognise(path, encoding)
        source = replace(source, format=known.name, kind=known.kind)
        source = replace(source, stamp=stamp_of(inputs_of(source)))
        return replace(source, **vars(known.inspect(sheet)))
    except (SourceError, OSError) as error:
        return not_landed(source, error, must_land=must_land)


def not_landed(source: Source, error: Exception, *, must_land: bool) -> Source:
    if isinstance(error, OSError):  # Without a stamp, the next run tries again.
        return replace(source, status="failed", error=f"cannot read it: {error}", stamp=None)
    skipped = isinstance(error, NotAProfileError) and not must_land
    return replace(source, status="skipped" if skipped else "failed", error=str(error))
