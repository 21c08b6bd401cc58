"""Which language a text is in, and what follows from its script."""

import re
from collections.abc import Sequence

HAN = "\u3400-\u9fff\uf900-\ufaff"
KANA = "\u3040-\u30ff"
UNSPACED = f"{HAN}{KANA}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # with Thai, Lao, Burmese and Khmer
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SAMPLE = 10_000  # characters


def language_of(texts: Sequence[str]) -> str:
    """The ISO 639 code of their language."""
    import py3langid

    sample = " ".join(texts[:: len(texts) // 200 + 1])[:_SAMPLE]
    return str(py3langid.classify(sample)[0])


def word_count(text: str) -> int:
    """In a script that has no spaces, two characters count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED.findall(text)) // 2)
