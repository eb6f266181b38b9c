"""Bring a lake of an older format to the current one, a step at a time.

A step has two halves. One upgrades the manifest in memory whenever it is read, so that a lake that
cannot be written still opens. The other upgrades the files, in the lake's next transaction.
"""

from dataclasses import replace
from typing import Any

lazy from rooflake.attributes import parse_record
lazy from rooflake.lake.manifest import Manifest
lazy from rooflake.lake.store import Store
lazy from rooflake.read.msmodeling.attributes import with_parameters
lazy from rooflake.schema.recorded import DESCRIPTIONS, GPU_LAUNCH, GROUP_PLACEMENT

FORMAT_VERSION = 2


def _manifest_1_to_2(content: dict[str, Any]) -> None:
    content["database"] = content.pop("catalog")
    for segment in content["segments"]:
        segment["priced_with"] = segment.pop("terms")


def _files_1_to_2(manifest: Manifest, store: Store) -> None:
    """Give descriptions the typed records whose facts format 1 held only as text."""
    for position, segment in enumerate(manifest.segments):
        old = store.read(DESCRIPTIONS, segment.files[DESCRIPTIONS.name])
        new = with_parameters(old).with_columns(parse_record(GROUP_PLACEMENT, old["placement"]))
        if segment.format.startswith("nsight"):
            facts = old["attributes"].fill_null("") + "|" + old["context"]
            new = new.with_columns(parse_record(GPU_LAUNCH, facts))
        files = segment.files | {DESCRIPTIONS.name: store.write(DESCRIPTIONS, new)}
        # The old modelled times stay in the views until a backfill or `reprice` replaces them.
        stale = dict.fromkeys(segment.priced_with, "")
        manifest.segments[position] = replace(segment, files=files, priced_with=stale)
    manifest.pricing_version = ""


_STEP_FROM = {1: (_manifest_1_to_2, _files_1_to_2)}


def upgrade_manifest(content: dict[str, Any]) -> None:
    """Give a manifest's JSON the current keys, and leave its format number as it is."""
    for version in range(content["rooflake_format"], FORMAT_VERSION):
        upgrade, _ = _STEP_FROM[version]
        upgrade(content)


def upgrade_files(manifest: Manifest, store: Store) -> None:
    """Bring the files to the current format. Readers see none of it until the commit."""
    for version in range(manifest.rooflake_format, FORMAT_VERSION):
        _, upgrade = _STEP_FROM[version]
        upgrade(manifest, store)
    manifest.rooflake_format = FORMAT_VERSION
