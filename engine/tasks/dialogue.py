"""A chat model's reply, which is the continuation of a conversation that its template has laid out."""

from collections.abc import Sequence

from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Plan
from seqdeck.engine.text.chat import Message, rendered
from seqdeck.engine.tokenizers import TextTokenizer


class Reply(Plan):
    """Its output is what the model says, without the input before it."""


def reply_to(tokenizer: TextTokenizer, history: Sequence[Message], text: str, *, room: int) -> tuple[Plan, list[int]]:
    """The plan, and the ids to read. The oldest exchanges are left out until the rest is within `room` tokens."""
    system = [message for message in history[:1] if message.role == "system"]
    said, processing = [*history[len(system) :], Message("user", text)], tokenizer.processing
    for first in (at for at, message in enumerate(said) if at == 0 or message.role == "user"):
        laid_out = rendered(processing.chat_template, [*system, *said[first:]], processing.template_tokens)
        if len(ids := tokenizer.encode([laid_out])[0]) <= room:
            break
    notes = [f"The conversation outgrew the model's context, so its first {first:,} messages were left out."]
    return Reply(Answer(input=text, reply=True, notes=notes if first else []), sources=[text]), ids or tokenizer.opened(
        []
    )
