"""What the app and the REPL remember from one sitting to the next. No other command reads it, nor a piped chat."""

from contextlib import suppress
from typing import Any

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.storage import home, private_folder, reading, write_json


class Preferences:
    """The chat works whatever state the file is in."""

    def __init__(self) -> None:
        self._path = home() / "preferences.json"

    def read(self) -> dict[str, Any]:
        try:
            with reading(self._path) as stored:
                return dict(stored)
        except SeqdeckError:
            return {}

    def keep(self, **changes: object) -> None:
        stored = self.read()
        if stored | changes != stored:
            with suppress(SeqdeckError, OSError):
                private_folder(self._path.parent)
                write_json(self._path, stored | changes, private=True)
