"""The theme for a terminal with 16 colours or none."""

from dataclasses import replace

from textual.theme import BUILTIN_THEMES

_ANSI = BUILTIN_THEMES["ansi-dark"]
_CURSORS = ("block-cursor", "block-cursor-blurred", "input-cursor")

# It keeps the terminal's own background, dark or light, and shows every cursor in reverse video.
TERMINAL = replace(
    _ANSI,
    name="terminal",
    variables=_ANSI.variables
    | {f"{cursor}-{side}": "ansi_default" for cursor in _CURSORS for side in ("foreground", "background")}
    | {f"{cursor}-text-style": "reverse" for cursor in _CURSORS}
    | {"ansi-background": "ansi_default", "ansi-foreground": "ansi_default", "border-blurred": "ansi_default"},
)
