"""What is done to text around a model. It is fitted to the training data, and declared in the model's manifest."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any, Self

from seqdeck.engine.text import checks, spans, typography
from seqdeck.engine.text.languages import language_of, word_count
from seqdeck.engine.text.sentences import is_ended, split_sentences
from seqdeck.engine.text.truecasing import Truecaser
from seqdeck.engine.text.words import WordSplitting

Pairs = Sequence[tuple[str, str]]
_SAMPLE = 2000  # pairs that the choices are made on
_LONGEST = 600, 4000  # the least and the most characters that a translator reads at once
_LEAST_SPANS = 200  # pairs from which a model learns to write a placeholder


@dataclass
class Segment:
    """What a translator reads at once, between margins that it does not. With no `text`, it is not asked."""

    text: str
    before: str = ""
    after: str = ""
    spans: dict[str, str] = field(default_factory=dict)  # by the placeholders that stand for them in `text`
    was_cut: bool = False


@dataclass(frozen=True, kw_only=True)
class Processing:
    """By default nothing is done."""

    fold: str = ""  # typographic characters that are read as their plain forms
    source_language: str = ""
    target_language: str = ""
    split_sentences: bool = False
    truecase: bool = False
    keep_margins: bool = False  # indentation, a list marker, and emoji at the ends of a sentence
    protect_spans: bool = False  # addresses, and code in backticks
    check_copies: bool = False  # whether a number, a sign or a tag that the answer lacks gets a remark
    line_breaks: bool = False  # whether a language model learnt running text, and so writes its line breaks
    longest: int = _LONGEST[0]  # characters that a translator reads at once
    growth: int = 2  # a translator writes at most this many tokens for each of its source, and ten more
    words: WordSplitting | None = None  # a tagger's
    verbatim: bool = False  # a pretrained model reads text as it is given, and what it writes stays as it is
    prefix: str = ""  # what it reads before each input, to be told its task
    language_tokens: list[str] = field(default_factory=list)  # for the source and the target, if it is told by those
    chat_template: str = ""  # in Jinja
    template_tokens: dict[str, str] = field(default_factory=dict)  # the special tokens that the template may name

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {"words": stored["words"] and WordSplitting(**stored["words"])}
        return cls(**stored | nested)

    @classmethod
    def for_pairs(cls, pairs: Pairs) -> Self:
        """Each step is taken only where the pairs show that it loses nothing; for words or dates, none is."""
        fold = typography.absent(typography.ALL, (source for source, _ in pairs))
        longest = min(max(_LONGEST[0], *(len(source) for source, _ in pairs)), _LONGEST[1])
        sample = pairs[:: len(pairs) // _SAMPLE + 1]
        growths = sorted(len(target) // len(source) for source, target in sample)
        basic = cls(fold=fold, longest=longest, growth=2 * max(1, growths[len(growths) * 99 // 100]))
        sources, targets = [source for source, _ in sample], [target for _, target in sample]
        if median(map(word_count, sources)) < 3 or _share(list(map(is_ended, sources))) < 0.5:
            return basic
        languages, nothing = (language_of(sources), language_of(targets)), Truecaser()
        # A model that shortens its input, such as a summariser, must read all of it.
        parallel = 0.5 < median(word_count(target) / max(1, word_count(source)) for source, target in sample) < 2
        single = _share([len(split_sentences(source, languages[0], nothing)) == 1 for source in sources])
        protected = [(found, target) for source, target in pairs if (found := spans.protected_spans(source))]
        copied = _share([all(span in target for span in found.values()) for found, target in protected])
        return replace(
            basic,
            source_language=languages[0],
            target_language=languages[1],
            split_sentences=parallel and single >= 0.9,
            truecase=_share([one[0].isupper() for one in sources]) >= 0.8
            and _share([one.islower() or one.isupper() for one in sources]) < 0.01,
            keep_margins=parallel and _share([_margins(one) != _margins(other) for one, other in sample]) < 0.02,
            protect_spans=len(protected) >= _LEAST_SPANS and copied >= 0.9,
            check_copies=parallel and _share([bool(checks.lost(*pair, *languages)) for pair in sample]) < 0.05,
        )

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_language, self.target_language

    def most_tokens(self, source_tokens: int) -> int:
        return self.growth * source_tokens + 10

    def segments(self, line: str, truecaser: Truecaser, *, split: bool = True) -> list[Segment]:
        """A line as a translator reads it."""
        if self.verbatim:
            return [Segment(line)] if line.strip() else []
        marker = spans.list_marker(line, truecaser) if self.keep_margins else ""
        text = typography.plain(line[len(marker) :], self.fold)
        if not text:
            return [Segment("", before=marker)] if marker.strip() else []
        segments = []
        for sentence in (
            split_sentences(text, self.source_language, truecaser) if self.split_sentences and split else [text]
        ):
            pieces = [sentence] if len(sentence) <= self.longest else textwrap.wrap(sentence, self.longest // 2)
            segments += [self._segment(piece, truecaser, was_cut=len(pieces) > 1) for piece in pieces]
        segments[0].before = marker + segments[0].before
        return segments

    def pair(self, source: str, target: str, truecaser: Truecaser) -> tuple[str, str]:
        """A pair as a translator learns it: its source is read as a line of one sentence is."""
        if self.verbatim:
            return source, target
        marker = spans.list_marker(source, truecaser) if self.keep_margins else ""
        segment = self._segment(typography.plain(source[len(marker) :], self.fold), truecaser)
        if not segment.text:
            return typography.plain(source, self.fold), " ".join(target.split())
        segment.before = marker + segment.before
        return segment.text, self.target(segment, target)

    def target(self, segment: Segment, text: str) -> str:
        """What the model must write for `text` to be the answer."""
        if self.verbatim:
            return text
        text = " ".join(text.split())
        inner = text.removeprefix(" ".join(segment.before.split())).removesuffix(segment.after.strip()).strip()
        return spans.with_placeholders(inner or text, segment.spans)

    def _segment(self, sentence: str, truecaser: Truecaser, *, was_cut: bool = False) -> Segment:
        before, text, after = spans.around_emoji(sentence) if self.keep_margins else ("", sentence, "")
        protected = spans.protected_spans(text) if self.protect_spans else {}
        text = spans.with_placeholders(text, protected)
        if self.keep_margins and not any(one.isalnum() and one not in protected for one in text):
            return Segment("", before=sentence)
        return Segment(truecaser.recased(text) if self.truecase else text, before, after, protected, was_cut)

    def describe(self) -> list[str]:
        """Each step, in words."""
        steps = {
            f"sentences are split by the rules for `{self.source_language}`": self.split_sentences,
            "text that is all in one case is truecased": self.truecase,
            "indentation, list markers and emoji at the ends of a sentence stay as they are": self.keep_margins,
            "addresses and code in backticks are read and written as placeholders": self.protect_spans,
            "typographic characters that the data lacks are read as plain ones": bool(self.fold),
            "raw text is cut into words as the training data is": self.words is not None and not self.verbatim,
            "raw text is cut into words, and each gets its first subword's tag": bool(self.words and self.verbatim),
            f"each input is read after {self.prefix!r}": bool(self.prefix),
            f"the languages are named by the tokens {' and '.join(self.language_tokens)}": bool(self.language_tokens),
            "in a conversation, the messages are laid out by the model's chat template": bool(self.chat_template),
        }
        return [step for step, taken in steps.items() if taken]


def _margins(line: str) -> tuple[str, str, str]:
    marker = spans.list_marker(line, Truecaser())
    before, _, after = spans.around_emoji(line[len(marker) :])
    return marker.strip(), before.strip(), after.strip()


def _share(facts: Sequence[bool]) -> float:
    return sum(facts) / max(1, len(facts))
