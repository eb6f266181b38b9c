"""The input formats. A header belongs to the first that claims it."""

from rooflake.read.format import Format
from rooflake.read.formats import (
    aiconfigurator,
    ascend_trace,
    msmodeling_hcom,
    msmodeling_ops,
    nsight,
    tenstorrent,
)

FORMATS: dict[str, Format] = {
    it.name: it
    for it in (
        ascend_trace.OP_SUMMARY,
        ascend_trace.KERNEL_DETAILS,
        msmodeling_ops.FORMAT,
        msmodeling_hcom.FORMAT,
        aiconfigurator.FORMAT,
        nsight.DETAILS,
        nsight.RAW,
        tenstorrent.FORMAT,
    )
}
