"""When two spellings name the same column."""

import unicodedata

BLANKS = " \t\r\n\u00a0\u200b\ufeff"


def fold(name: str) -> str:
    """Names match whatever their letter case, outer spaces and way of writing accents."""
    return unicodedata.normalize("NFC", name).strip(BLANKS).casefold()
