"""A conversation as the text that a chat model reads. Its template is a stranger's, so it runs in Jinja's sandbox."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from seqdeck.engine.errors import SeqdeckError


class Message(NamedTuple):
    role: str
    content: str


def rendered(template: str, messages: Sequence[Message], tokens: Mapping[str, str]) -> str:
    """Up to where the assistant's next message begins. `tokens` are the special ones that a template may name."""
    given = [message._asdict() for message in messages]
    try:
        return str(_compiled(template).render(tokens, messages=given, add_generation_prompt=True, tools=None))
    except Exception as error:  # a template can raise anything
        raise SeqdeckError(f"The model's chat template failed: {error}. /raw talks to it without one.") from error


@lru_cache(4)
def _compiled(template: str) -> Any:
    """With what transformers gives a template."""
    from jinja2 import TemplateError
    from jinja2.ext import Extension, loopcontrols
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Generation(Extension):
        """A block that marks the assistant's words for training, and changes no text."""

        tags = {"generation"}  # noqa: RUF012

        def parse(self, parser: Any) -> Any:
            next(parser.stream)
            return parser.parse_statements(("name:endgeneration",), drop_needle=True)

    def raise_exception(message: str) -> NoReturn:
        raise TemplateError(message)

    sandbox = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=[Generation, loopcontrols])
    sandbox.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False} | options)
    sandbox.globals |= {"raise_exception": raise_exception, "strftime_now": lambda form: datetime.now().strftime(form)}
    return sandbox.from_string(template)
