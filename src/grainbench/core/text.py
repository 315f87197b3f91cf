"""Text from and for users. A model's process cannot import this module, since it lacks Beautiful Soup."""

import logging
import unicodedata
from collections.abc import Iterable
from typing import cast

from bs4.dammit import UnicodeDammit

# The library would log a line for an empty or binary file, which each reader refuses in its own words.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-"))


def as_text(content: bytes) -> str:
    """Decode a file that an editor, a spreadsheet or a simulation code saved. Line endings are kept."""
    return cast(str, UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup)


def plain(text: str) -> str:
    """Replace typographic minus signs, superscripts and wide characters by their plain forms."""
    return unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS)


def spaced(indices: Iterable[int]) -> str:
    return " ".join(map(str, indices))
