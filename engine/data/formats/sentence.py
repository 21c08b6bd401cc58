"""What every format of tagged words is read into."""

from typing import NamedTuple


class Sentence(NamedTuple):
    words: list[str]
    tags: list[str]
    lines: list[str]  # as the file has them, with comments
    positions: list[int]  # which of those lines holds each word
