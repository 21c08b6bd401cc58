"""Characters that typesetting puts in place of plain ones. A model that never met one reads the plain form."""

from collections.abc import Iterable
from functools import cache

_LIGATURES = dict(zip("ﬀﬁﬂﬃﬄﬅﬆ", ("ff", "fi", "fl", "ffi", "ffl", "st", "st"), strict=True))
_INVISIBLE = dict.fromkeys("\xad\u200b\u2060\ufeff", "")
_QUOTES = dict.fromkeys("„“”«»", '"') | dict.fromkeys("‚‘’", "'")
_PLAIN_FORMS = _LIGATURES | _INVISIBLE | _QUOTES | {"−": "-"}

IN_WORDS = "".join(_LIGATURES | _INVISIBLE)
ALL = "".join(_PLAIN_FORMS)


@cache
def _table(characters: str) -> dict[int, str]:
    return {ord(one): _PLAIN_FORMS[one] for one in characters if one in _PLAIN_FORMS}


def folded(text: str, characters: str) -> str:
    """With the plain form of each of those characters."""
    return text if text.isascii() else text.translate(_table(characters))


def plain(text: str, characters: str = ALL) -> str:
    """The same, with single spaces between the words."""
    return " ".join(folded(text, characters).split())


def absent(characters: str, texts: Iterable[str]) -> str:
    """Those of the characters that are in none of the texts."""
    joined = "".join(text for text in texts if not text.isascii())
    return "".join(one for one in characters if one not in joined)
