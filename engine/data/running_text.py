"""Text whose line breaks and indentation are part of it, as in a play, verse or code."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import median

from seqdeck.engine.text.sentences import is_ended

_PASSAGE = 2000  # characters, at about which a text is cut
_LONGEST_BLOCK = 40  # lines; blank lines that are further apart only divide a list


def is_running(lines: Sequence[str]) -> bool:
    """Whether these lines of a file go on from one another. Where nothing says so, each is a passage."""
    filled = [line for line in lines if line.strip()]
    if len(filled) < 10 or sum(is_ended(line.rstrip()) for line in filled) >= 0.9 * len(filled):
        return False
    blocks = [len(list(block)) for is_filled, block in groupby(lines, lambda line: bool(line.strip())) if is_filled]
    has_blocks = len(blocks) >= 3 and median(blocks) <= _LONGEST_BLOCK and blocks.count(1) < 0.4 * len(filled)
    is_indented = 0.1 <= sum(line[0] in " \t" for line in filled) / len(filled) < 1
    lengths = sorted(map(len, filled))
    margin = lengths[len(lengths) * 95 // 100]
    goes_on = sum(line[0].islower() and " " in line for line in filled) > len(filled) / 3
    return has_blocks or is_indented or (goes_on and 50 <= margin <= 120 and median(lengths) >= 0.9 * margin)


def passages_of(lines: Iterable[str]) -> Iterator[str]:
    """A text in pieces that add up to it, cut after a blank line if one is near. All but the last end in a break."""
    passage: list[str] = []
    size = 0
    for line in lines:
        if line.strip() and size >= _PASSAGE and (not passage[-1].strip() or size >= 1.5 * _PASSAGE):
            yield "\n".join([*passage, ""])
            passage, size = [], 0
        if passage or line.strip():
            passage.append(line)
            size += len(line) + 1
    if passage:
        yield "\n".join(passage).rstrip()
