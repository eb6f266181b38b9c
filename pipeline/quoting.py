"""Keep users' text as text where a terminal or a spreadsheet would act on it."""

import re

FORMULA_START = r"^([=+\-@\t\r])"


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return re.sub(FORMULA_START, r"'\1", text)


def printable(text: str) -> str:
    """Spell out control characters, other than line feeds."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
