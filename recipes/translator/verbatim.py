"""What a translation leaves as it is: names, made-up words, addresses, code, placeholders and other scripts."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from random import Random

from faker.providers.emoji import Provider as Emoji
from wordfreq import top_n_list

from recipes.translator.stock import lists

_LOCALES = ("de_DE",) * 6 + (
    "de_AT",
    "de_CH",
    "en_US",
    "en_US",
    "en_GB",
    "tr_TR",
    "it_IT",
    "fr_FR",
    "es_ES",
    "sv_SE",
    "cs_CZ",
)
_SCRIPTS = ("ru", "el", "zh", "ja", "ar", "he", "ko", "hi", "uk")


@cache
def _names(locale: str, kind: str) -> list[str]:
    return sorted(getattr(import_module(f"faker.providers.person.{locale}").Provider, kind))


@cache
def _words(language: str, size: int) -> list[str]:
    return [
        word
        for word in top_n_list(language, size, "small")[100:]
        if word.isalpha() and word.isascii() == (language == "en")
    ]


def _listed(chance: Random, name: str) -> str:
    return chance.choice(lists("verbatim")[name])


def first_name(chance: Random, sex: str) -> str:
    if chance.random() < 0.25:
        return _listed(chance, sex)
    return chance.choice(_names(chance.choice(_LOCALES), f"first_names_{sex}"))


def surname(chance: Random) -> str:
    if chance.random() < 0.4:
        return _listed(chance, "surname")
    return chance.choice(_names(chance.choice(_LOCALES), "last_names"))


def town(chance: Random) -> str:
    if chance.random() < 0.6:
        return _listed(chance, "town")
    return surname(chance).split()[-1] + _listed(chance, "town_ending")


def made_up(chance: Random) -> str:
    parts = ("onset", "vowel") * chance.randint(1, 3) + ("coda",)
    return "".join(_listed(chance, part) for part in parts).capitalize()


def _identifier(chance: Random) -> str:
    one, other = (chance.choice(_words("en", 3000)) for _ in range(2))
    return chance.choice((one, one, one, _listed(chance, "variable"), f"{one}_{other}", one + other.capitalize()))


def product(chance: Random) -> str:
    word, english = made_up(chance), chance.choice(_words("en", 3000)).capitalize()
    return chance.choice(
        (word, word, word.upper()[:5], word + english, f"{word} {chance.choice('XSZ')}{chance.randint(1, 900)}")
    )


def placeholder(chance: Random) -> str:
    name = _listed(chance, "variable") if chance.random() < 0.6 else _identifier(chance)
    digit = chance.randint(1, 4)
    named = (f"{{{name}}}",) * 4 + (
        f"{{{{{name}}}}}",
        f"{{{{ {name} }}}}",
        f"%({name})s",
        f"${{{name}}}",
        f"%{name.upper()}%",
    )
    plain = ("%s", "%s", "%d", "%@", "%.2f", f"%{digit}$s", f"%{digit}$d", f"%{digit}", f"{{{digit - 1}}}", "{}")
    return chance.choice((*named, *plain, f"${name.upper()}", f"${name.upper()}", f"${name}", f"[{name.upper()}]"))


def file_name(chance: Random) -> str:
    folder = chance.choice(
        ("", "", "", "", "./", "~/", "/etc/", "/usr/local/", "src/", "C:\\", f"{_identifier(chance)}/")
    )
    return f"{folder}{_identifier(chance)}.{_listed(chance, 'extension')}"


def _host(chance: Random) -> str:
    name = chance.choice((made_up(chance), _identifier(chance).replace("_", "-"), _listed(chance, "german")))
    return f"{name.lower()}.{chance.choice(('de', 'de', 'com', 'org', 'net', 'at', 'ch', 'io', 'eu'))}"


def url(chance: Random) -> str:
    steps = (chance.choice((_identifier(chance), _listed(chance, "german"))) for _ in range(chance.randrange(3)))
    query = chance.choice(("", "", "", ".html", f"?id={chance.randrange(9999)}"))
    path = "".join(f"/{step}" for step in steps)
    return chance.choice(("https://", "https://www.", "www.", "http://")) + _host(chance) + (path and path + query)


def mail(chance: Random) -> str:
    user = chance.choice((_listed(chance, "german"), "info", f"{made_up(chance)}.{made_up(chance)}".lower()))
    return f"{user}@{_host(chance)}"


def code(chance: Random) -> str:
    makers: dict[str, Callable[[Random], str]] = {"ID": _identifier, "FILE": file_name, "URL": url}
    makers["NUM"] = lambda chance: str(chance.randrange(chance.choice((10, 100, 9000))))
    line = _listed(chance, "code")
    for mark, make in makers.items():
        while f"@{mark}" in line:
            line = line.replace(f"@{mark}", make(chance), 1)
    return line


def code_span(chance: Random) -> str:
    return f"`{chance.choice((code, file_name, _identifier))(chance)}`"


def emoji(chance: Random) -> str:
    if chance.random() < 0.7:
        return _listed(chance, "emoji")
    return chance.choice([one for one in chance.sample(Emoji.emojis, 40) if len(one) == 1] or ["🙂"])


def foreign(chance: Random) -> str:
    return chance.choice(_words(chance.choice(_SCRIPTS), 1500))


SLOTS: dict[str, Callable[[Random], str]] = {
    "he": lambda chance: first_name(chance, "male"),
    "she": lambda chance: first_name(chance, "female"),
    "first": lambda chance: first_name(chance, chance.choice(("male", "female"))),
    "surname": surname,
    "town": town,
    "product": product,
    "var": placeholder,
    "file": file_name,
    "url": url,
    "mail": mail,
    "code": code_span,
    "foreign": foreign,
}
