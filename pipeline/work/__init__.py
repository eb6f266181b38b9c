"""What each op does: its FLOPs, its traffic and its footprint."""

from rooflake.work.stage import work

__all__ = ["work"]
