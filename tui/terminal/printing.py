"""Putting text that came from users, files and models on a terminal, as text."""

import sys

# A control character is shown as its picture (ESC as ␛), so it cannot drive the terminal.
_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"} | {0x7F: 0x2421}
_PICTURES |= dict.fromkeys([*range(0x80, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD)


def printable(text: str) -> str:
    return text if text.isprintable() else text.translate(_PICTURES).encode(errors="replace").decode()


def say(message: str) -> None:
    """Anything that is not a result goes to standard error."""
    print(printable(message), file=sys.stderr, flush=True)
