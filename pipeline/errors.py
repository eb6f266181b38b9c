"""Failures that a user can act on. The command line prints them without a traceback."""


class RooflakeError(Exception):
    """An expected failure, whose message says what to change."""


class UsageError(RooflakeError, ValueError):
    """An option, a name or a settings file is wrong."""


class SourceError(RooflakeError):
    """One input file cannot be read. The others still land."""


class LakeError(RooflakeError):
    """The lake cannot be opened or written."""
