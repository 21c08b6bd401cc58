"""Showing text that came from users, files and models as text, on a terminal or in a notebook."""

from collections.abc import Sequence

# A control character is shown as its picture (ESC as ␛), so it cannot drive the terminal.
_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"} | {0x7F: 0x2421}
_PICTURES |= dict.fromkeys([*range(0x80, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD)


def printable(text: str) -> str:
    return text if text.isprintable() else text.translate(_PICTURES).encode(errors="replace").decode()


def html_table(caption: str, rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. The classes keep MathJax from reading dollar signs."""
    from html import escape

    def line(tag: str, cells: Sequence[str]) -> str:
        return "".join(
            f'<{tag} style="white-space:pre-wrap;text-align:left">{escape(printable(one))}</{tag}>' for one in cells
        )

    body = "".join(f"<tr>{line('td' if index else 'th', row)}</tr>" for index, row in enumerate(rows))
    return f'<table class="tex2jax_ignore mathjax_ignore">{line("caption", [caption])}{body}</table>'
