"""Characters as a reader sees them."""

import re

_MAY_JOIN = re.compile("[^\0-\u02ff]")  # nothing below the combining marks joins its neighbour


def graphemes(text: str) -> list[str]:
    if not _MAY_JOIN.search(text):
        return list(text)
    import regex

    return list(regex.findall(r"\X", text))
