"""What every tokenizer can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

from seqdeck.engine.data.ragged import Ragged
from seqdeck.engine.storage import write_json
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.text.truecasing import Truecaser
from seqdeck.engine.tokenizers.special import FIRST_FOUR

FILE = "tokenizer.json"


class Tokenizer(ABC):
    kind: ClassVar[str]
    special = FIRST_FOUR
    context: int | None = None  # the most tokens that its model can read, if there is such a limit
    processing = Processing()
    truecaser = Truecaser()  # of a translator's sources

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, int]:
        """How many ids a model reads, and how many it chooses among."""

    @abstractmethod
    def holds(self) -> str:
        """What of the training text it stores, for one who is about to share it."""

    @abstractmethod
    def store(self, folder: Path) -> dict[str, Any]:
        """Return what `restore` needs, having written to the folder whatever is not JSON."""

    @classmethod
    @abstractmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self: ...

    def save(self, folder: Path) -> None:
        around = {"text": asdict(self.processing), "cases": self.truecaser.forms}
        write_json(folder / FILE, {"kind": self.kind, **self.store(folder), **around}, indent=None)


class TextTokenizer(Tokenizer):
    """Text to ids and back. `encode` adds no special id."""

    lower_case: ClassVar[bool] = False

    @property
    def source_end(self) -> Any:
        return self.special.ends[0]

    def ended(self, source: Sequence[Any]) -> list[Any]:
        """A source as a model reads it."""
        return [*source, self.source_end]

    def opened(self, prompt: Sequence[int]) -> list[int]:
        """A prompt as a language model reads it."""
        return [*self.special.start, *prompt]

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> list[list[int]]: ...

    @abstractmethod
    def pieces(self, ids: Sequence[int]) -> list[str]:
        """The text of each token. A character that spans several tokens belongs to the last of them."""

    @abstractmethod
    def unseen(self, text: str) -> list[str]:
        """What in an input has no token of its own."""

    def name(self, token: int) -> str:
        """A token's text when it stands by itself."""
        return self.pieces([token])[0]

    def encode_source(self, texts: Sequence[str]) -> list[list[Any]]:
        """Each token is an id, or else a list of ids."""
        return self.encode(texts)

    def source_pieces(self, text: str) -> list[str]:
        return self.pieces(self.encode([text])[0])

    def further(self, targets: Sequence[str]) -> tuple[Ragged, ...]:
        """Whatever else a model learns about its targets, token by token, the two marks included."""
        return ()

    def completions(self, token: int) -> list[int]:
        """The tokens whose text begins with this one's, itself among them."""
        return [token]
