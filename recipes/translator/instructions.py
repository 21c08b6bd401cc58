"""Orders and instructions, which the real sets seldom have, made from their sentences with a modal verb.

"Du musst die Tür abschließen" holds the action "die Tür abschließen", and so do many entries of the dictionary.
"""

import re
from collections.abc import Iterable, Sequence
from random import Random

from wordfreq import zipf_frequency

from recipes.translator.pairs import Pair, capitalised

_GERMAN = re.compile(
    r"(?:(?:Ich|Wir|Du|Sie|Er|Tom|Man|Ihr) (?:m[uü]ss|soll|w[io]ll|möcht|k[aö]nn|w[ei]r[ds])\w*"
    r"|(?:K[aö]nn|Würd)\w+ (?:du|Sie|ihr)) (?:bitte )?([^,.?]+ [a-zäöüß]+n)[.?!]"
)
_ENGLISH = re.compile(
    r"(?:(?:I|We|You|She|He|Tom|They|One)(?:'ll|'d like to| (?:must|should|will|can|(?:ha(?:ve|s)|needs?|wants?) to))"
    r"|(?:Can|Could|Would) you) (?:please )?([^,.?]+?)(?:, please)?[.?!]"
)
# What would have to change with the subject, and verbs that give no order.
_UNFIT = Pair(
    r"\b(?:mich|dich|dir|sich|uns|euch|nicht|nie\w*|kein\w*|nur|noch|wohl|schon|gerne?|und|oder|sein|haben|werden"
    r"|können|müssen|wollen|wissen)\b|\bzu \w+$",
    r"^(?:\w+ly|be|have|also|just|soon|still|always|never|all|both)\b|self|selves|\bnot\b|n't",
)
_PARTICLE = re.compile(
    r"(zurück|zusammen|weiter|her(?:aus|ein|unter|um)?|hin(?:zu|aus|ein)?|vor(?:bei)?|ab|an|auf|aus|bei|ein|fest|los"
    r"|mit|nach|weg|zu)(.{5,})"
)
_INSEPARABLE = re.compile(r"(?:be|ge|er|ver|zer|ent|emp)?[^aeiouäöü]*[aeiouäöü]+[^aeiouäöü]*e[lr]?n|\w+ieren")
_COMMON = 3  # on Zipf's scale: once in a million words


def actions_in(pairs: Iterable[Pair]) -> list[Pair]:
    found = ((_GERMAN.fullmatch(german), _ENGLISH.fullmatch(english)) for german, english in pairs)
    return _fit(Pair(german[1], english[1]) for german, english in found if german and english)


def listed_actions(verbs: Iterable[Pair]) -> list[Pair]:
    """Of a dictionary's verbs, those with a noun, and common ones that stand alone."""
    return _fit(
        verb
        for verb in verbs
        if not verb.german.islower() or (" " not in verb.german and zipf_frequency(verb.german, "de") > _COMMON)
    )


def _fit(actions: Iterable[Pair]) -> list[Pair]:
    return [one for one in dict.fromkeys(actions) if not any(map(re.search, _UNFIT, one))]


def _parts(action: str) -> tuple[str, list[str]] | None:
    """The verb, and what follows it in a main clause."""
    *rest, verb = action.split()
    if (found := _PARTICLE.fullmatch(verb)) and zipf_frequency(found[2], "de") > _COMMON:
        verb, rest = found[2], [*rest, found[1]]
    return (verb, rest) if _INSEPARABLE.fullmatch(verb) else None


def _familiar(verb: str, chance: Random) -> str | None:
    """None where the stem might change, as that of "geben" does."""
    if re.search(r"(?<!i)e[^aeiouäöü]+en$", verb) or not verb.endswith("en"):
        return None
    needs_ending = re.search(r"(?:[td]|ig|[^aeiouäöürlmnh][mn]|chn)en$", verb)
    return verb[:-1] if needs_ending or chance.random() < 0.4 else verb[:-2]


def _ordered(action: str, mood: str, chance: Random) -> str | None:
    if mood == "infinitive":
        return action
    if not (parts := _parts(action)):
        return None
    verb = f"{parts[0]} Sie" if mood == "polite" else _familiar(parts[0], chance)
    return verb and " ".join([verb, *parts[1]])


def instruction(action: Pair, others: Sequence[Pair], chance: Random) -> Pair | None:
    """As a manual, a stranger or a friend would put it, and perhaps with a second action."""
    mood = chance.choice(("infinitive", "infinitive", "polite", "familiar"))
    actions = [action, chance.choice(others)] if chance.random() < 0.3 else [action]
    orders = [order for one in actions if (order := _ordered(one.german, mood, chance))]
    if len(orders) < len(actions):
        return None
    german, english = " und ".join(orders), " and ".join(one.english for one in actions)
    if chance.random() < 0.25:
        german, english = f"bitte {german}", f"please {english}"
    elif mood == "infinitive" and chance.random() < 0.2:
        opener = chance.choice((Pair("dann", "then"), Pair("danach", "then"), Pair("zuerst", "first")))
        german, english = f"{opener.german} {german}", f"{opener.english} {english}"
    stop = chance.choice((".", ".", ".", "!", ""))
    return Pair(capitalised(german) + stop, capitalised(english) + stop)
