"""Completion in the fields of forms and questions."""

from collections.abc import Callable

from textual.suggester import Suggester

from seqdeck.tui.chat.words import last_word


class Completing(Suggester):
    """Suggests the first choice for the last word, which the right arrow takes. `choices` is given all the text."""

    def __init__(self, choices: Callable[[str], list[str]]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.choices = choices

    async def get_suggestion(self, value: str) -> str | None:
        word, choices = last_word(value), self.choices(value)
        return value.removesuffix(word) + choices[0] if word and choices else None
