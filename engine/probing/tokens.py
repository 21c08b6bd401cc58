"""How a text is cut."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.distributions import END
from seqdeck.engine.probing.parts import source_names, token_names
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.generation import Generation
from seqdeck.engine.tasks.tag import words_of
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.engine.tokenizers.words import Words

MARKS = (END, "<start>", "<pad>")
_VOCABULARIES: "WeakKeyDictionary[Tokenizer, Cut]" = WeakKeyDictionary()  # a tagger's takes a second to encode


@dataclass
class Cut:
    names: list[str] = field(default_factory=list)
    encoded: list[Any] = field(default_factory=list)  # each an id, or a word's list of ids
    unknown: list[bool] = field(default_factory=list)

    @property
    def ids(self) -> list[int]:
        """A word that is read as several features has the id of its first."""
        return [token if isinstance(token, int) else token[0] for token in self.encoded]

    def without_marks(self) -> "Cut":
        kept = [at for at, name in enumerate(self.names) if name not in MARKS]
        return Cut([self.names[at] for at in kept], [self.encoded[at] for at in kept])

    def add(self, model: Model, names: list[str], encoded: list[Any]) -> None:
        tokenizer = model.text_tokenizer
        self.names += names
        self.encoded += encoded
        self.unknown += [
            token == tokenizer.special.unknown if isinstance(token, int) else tokenizer.special.unknown in token
            for token in encoded
        ]


def cut_input(model: Model, text: str, options: Options) -> Cut:
    """As the model reads it, after whatever is done to its inputs, and with the marks that it is given."""
    if not isinstance(model.task, Generation):
        typed, normalized = words_of(model, text)
        encoded = model.word_tokenizer.encode([normalized]).values.tolist()
        return Cut(typed, encoded, [word not in model.word_tokenizer.words for word in normalized])
    plan, cut = model.task.plan(model.text_tokenizer, text, options), Cut()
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
    for index, ids in enumerate(model.task.own_ids(model.text_tokenizer, plan, target)):
        ids = ids[plan.prompts[index].is_typed(ids) :]
        cut.add(model, token_names(model, plan, index, ids), ids)
    return cut


def vocabulary(model: Model) -> Cut:
    """All that the model reads and has a name for. Rare words are stored as hashes, and so have none."""
    if model.tokenizer not in _VOCABULARIES:
        _VOCABULARIES[model.tokenizer] = _named(model)
    return _VOCABULARIES[model.tokenizer]


def _named(model: Model) -> Cut:
    tokenizer = model.text_tokenizer
    if not isinstance(model.task, Generation):
        words = [word for word in model.word_tokenizer.words.entries if isinstance(word, str)]
        return Cut(words, model.word_tokenizer.encode([words]).values.tolist())
    if isinstance(tokenizer, Words):
        known = zip(tokenizer.source_words, tokenizer.encode_source(tokenizer.source_words), strict=True)
        whole = {word: tokens[0] for word, tokens in known if len(tokens) == 1}
        return Cut(list(whole), list(whole.values()))
    special = tokenizer.special
    marks = {special.pad, special.unknown, *special.start, *special.ends, *special.banned}
    ids = [token for token in range(tokenizer.sizes[0]) if token not in marks]
    return Cut(list(map(tokenizer.name, ids)), ids)
