"""What was typed before, shared by both fronts: a JSON string a line, in a file that only its owner can read."""

import json
import os

from seqdeck.engine.storage import home, private_folder

_KEPT = 1000


class InputHistory:
    """The chat works whatever state the file is in; `warning` then says what is wrong with it."""

    def __init__(self) -> None:
        self.entries: list[str] = []
        self.warning = ""
        self._path = home() / "history.jsonl"
        try:
            private_folder(self._path.parent)
            self._path.touch(0o600)
            lines = self._path.read_bytes().splitlines()[-_KEPT:]
        except OSError as error:
            self.warning = f"History will not be kept: {error}"
            return
        for line in lines:
            try:
                self.entries.append(str(json.loads(line.decode())))
            except ValueError:
                self.warning = f"Skipped what cannot be read in {self._path}"
        if self.warning:
            self._write("w", self.entries)

    def add(self, entry: str) -> None:
        if entry.strip() and entry not in self.entries[-1:]:
            self.entries.append(entry)
            self._write("a", [entry])

    def _write(self, mode: str, entries: list[str]) -> None:
        try:
            with open(
                self._path, mode, encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)
            ) as file:
                file.writelines(json.dumps(entry) + "\n" for entry in entries)
        except OSError:
            return  # the entries stay in memory; a disk that is full or read-only must not end a chat
