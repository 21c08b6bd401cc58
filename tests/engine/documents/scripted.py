"""Translators whose every answer is a function of its input."""

import re
from dataclasses import replace

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.documents.translating import translate_document
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.translate import Translate
from tests.support.models import shipped

MARKUP = r"</?\w+>|\{\w+\}|`\d`|\*\*|[\[\]()]"


def shout(text):
    """Copies, but in capitals, which shows what was translated."""
    return re.sub(rf"({MARKUP})|[a-zäöü]", lambda found: found[1] or found[0].upper(), text)


class Scripted(Translate):
    def __init__(self, script):
        self.script, self.asked = script, []

    def answer(self, model, texts, options, repeats=None):
        self.asked += texts
        return [Answer(input=text, output=(said := self.script(text)), pieces=[said], probs=[0.5]) for text in texts]


def pieces(text, form, task):
    batches = translate_document(replace(shipped("translate"), task=task), text, form, Options())
    return [piece for batch in batches for piece in batch]


def translated(text, form, script=shout):
    return "".join(piece.output for piece in pieces(text, form, Scripted(script)))


def asked(text, form):
    pieces(text, form, task := Scripted(shout))
    return task.asked
