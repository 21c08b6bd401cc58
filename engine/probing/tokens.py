"""How a text is cut."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from seqdeck.engine.data.ragged import Ids
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.distributions import END, token_name, trace_of
from seqdeck.engine.probing.parts import source_names, token_names, word_parts
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.generation import Generation
from seqdeck.engine.tasks.tag import words_of
from seqdeck.engine.tokenizers import Subwords, Tokenizer
from seqdeck.engine.tokenizers.pretrained_words import PretrainedWords
from seqdeck.engine.tokenizers.words import Words

_VOCABULARIES: "WeakKeyDictionary[Tokenizer, Known]" = WeakKeyDictionary()  # a tagger's takes long to encode


@dataclass
class Cut:
    names: list[str] = field(default_factory=list)
    encoded: list[Any] = field(default_factory=list)  # each an id, or a word's list of ids
    unknown: list[bool] = field(default_factory=list)

    @property
    def ids(self) -> list[int]:
        """A word that is read as several features has the id of its first."""
        return [token if isinstance(token, int) else token[0] for token in self.encoded]

    def without_marks(self, tokenizer: Tokenizer) -> "Cut":
        marks = [*tokenizer.special.start, *tokenizer.special.ends]
        kept = [at for at, name in enumerate(self.names) if name != END and self.encoded[at] not in marks]
        return Cut([self.names[at] for at in kept], [self.encoded[at] for at in kept])

    def add(self, model: Model, names: list[str], encoded: list[Any]) -> None:
        self.names += names
        self.encoded += encoded
        self.unknown += [_is_unknown(model.tokenizer, token) for token in encoded]


def _is_unknown(tokenizer: Tokenizer, token: int | Sequence[int]) -> bool:
    if not isinstance(token, int):  # a word that is read by its characters
        return tokenizer.special.unknown in token
    return token == tokenizer.special.unknown or (isinstance(tokenizer, Subwords) and tokenizer.is_byte(token))


def cut_input(model: Model, text: str, options: Options) -> Cut:
    """As the model reads it, after whatever is done to its inputs, and with the marks that it is given."""
    tokenizer, cut = model.text_tokenizer, Cut()
    if not isinstance(model.task, Generation):
        for part in word_parts(model, text):
            cut.add(model, part.source_names, list(part.source))
        if not isinstance(model.tokenizer, PretrainedWords):
            cut.unknown = [word not in model.word_tokenizer.words for word in words_of(model, text)[1]]
        return cut
    plan = model.task.plan(tokenizer, text, options)
    if plan.blank.refused or (model.task.open_ended and plan.blank.notes):  # too long to read, but not to be cut
        [ids] = tokenizer.encode_source(plan.sources or [text])
        ids = tokenizer.opened(ids) if model.task.open_ended else tokenizer.ended(ids)
        cut.add(model, [token_name(tokenizer, token) for token in ids], ids)
        return cut
    for index, prompt in enumerate(plan.prompts):
        if prompt.source:
            cut.add(model, source_names(model, plan, index), list(prompt.source))
        else:
            ids = [*prompt.prefix, *prompt.healing_tokens[:1]]
            cut.add(model, token_names(model, plan, index, ids), ids)
    return cut


def cut_target(model: Model, text: str, target: str, options: Options) -> Cut:
    """As the model would have to write it."""
    assert isinstance(model.task, Generation)
    plan, cut = model.task.plan(model.text_tokenizer, text, options), Cut()
    if not plan.prompts:
        trace_of(plan.blank)
    for index, ids in enumerate(model.task.own_ids(model.text_tokenizer, plan, target)):
        ids = ids[plan.prompts[index].is_typed(ids) :]
        cut.add(model, token_names(model, plan, index, ids), ids)
    return cut


class Known(NamedTuple):
    names: list[str]
    encoded: Ids  # (tokens,) or (words, features)


def vocabulary(model: Model) -> Known:
    """All that the model reads and has a name for. Rare words are stored as hashes, and so have none."""
    if model.tokenizer not in _VOCABULARIES:
        _VOCABULARIES[model.tokenizer] = _named(model)
    return _VOCABULARIES[model.tokenizer]


def _named(model: Model) -> Known:
    tokenizer = model.text_tokenizer
    if not (model.task.searches or isinstance(model.tokenizer, PretrainedWords)):
        entries = model.word_tokenizer.words.entries
        words = list({word.lower(): word for word in entries if isinstance(word, str)}.values())  # in one case each
        return Known(words, model.word_tokenizer.encode([words]).values.astype(np.int64))
    if isinstance(tokenizer, Words):
        known = zip(tokenizer.source_words, tokenizer.encode_source(tokenizer.source_words), strict=True)
        whole = {word: tokens[0] for word, tokens in known if len(tokens) == 1}
        return Known(list(whole), np.array(list(whole.values()), np.int64))
    special = tokenizer.special
    marks = {special.pad, special.unknown, *special.start, *special.ends, *special.banned}
    ids = [token for token in range(tokenizer.sizes[0]) if token not in marks]
    return Known(list(map(tokenizer.name, ids)), np.array(ids, np.int64))
