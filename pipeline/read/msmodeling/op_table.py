"""The op types of per-op tables, which `rooflake export` writes for every vendor's profiles."""

from rooflake.read.aiconfigurator.op_table import AICONFIGURATOR
from rooflake.read.ascend.op_table import ASCEND
from rooflake.read.tenstorrent.op_table import TENSTORRENT
from rooflake.work.op_table import Entry, OpTable


class _AnyVendor(OpTable):
    def find(self, op: str) -> Entry | None:
        """Return Ascend's entry, since msmodeling is an Ascend tool, or else another vendor's."""
        return ASCEND.find(op) or TENSTORRENT.find(op) or AICONFIGURATOR.find(op)


ANY_VENDOR = _AnyVendor()
