"""Characters as a reader sees them."""


def graphemes(text: str) -> list[str]:
    if max(text, default="") < "\u0300":  # nothing below the combining marks joins its neighbour
        return list(text)
    import regex

    return regex.findall(r"\X", text)
