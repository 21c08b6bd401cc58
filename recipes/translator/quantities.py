"""Numbers, prices, times and dates, as German writes them and as English does."""

import re
from calendar import monthrange
from collections.abc import Callable
from functools import cache
from random import Random

from num2words import num2words  # type: ignore[import-untyped]

from recipes.translator.pairs import Pair

_MONTHS = list(
    map(
        Pair,
        [
            "Januar",
            "Februar",
            "März",
            "April",
            "Mai",
            "Juni",
            "Juli",
            "August",
            "September",
            "Oktober",
            "November",
            "Dezember",
        ],
        [
            "January",
            "February",
            "March",
            "April",
            "May",
            "June",
            "July",
            "August",
            "September",
            "October",
            "November",
            "December",
        ],
    )
)
_SCALES = (Pair("Millionen", "million"), Pair("Milliarden", "billion"), Pair("Billionen", "trillion"))
_SHORT_SCALES = (Pair("Mio.", "million"), Pair("Mrd.", "billion"))
_CURRENCIES = (Pair("Euro", "euros"), Pair("Dollar", "dollars"), Pair("Franken", "francs"), Pair("Pfund", "pounds"))
# German's words before the hour, English's, and by how much German's hour is the later one.
_CLOCK = (
    *[("halb", "half past", 1)] * 4,
    *[("Viertel nach", "quarter past", 0), ("Viertel vor", "quarter to", 0)] * 2,
    ("fünf nach", "five past", 0),
    ("fünf vor", "five to", 0),
    ("zehn nach", "ten past", 0),
    ("zehn vor", "ten to", 0),
    ("zwanzig nach", "twenty past", 0),
    ("zwanzig vor", "twenty to", 0),
    ("dreiviertel", "quarter to", 0),
)


def same(text: object) -> Pair:
    return Pair(str(text), str(text))


@cache
def in_words(number: int, kind: str = "cardinal") -> Pair:
    german, english = (num2words(number, lang=language, to=kind) for language in ("de", "en"))
    return Pair(german, english.replace(",", ""))


def in_digits(number: float, places: int = 0, separator: str = ".") -> Pair:
    english = f"{number:,.{places}f}"
    return Pair(english.translate({ord(","): separator, ord("."): ","}), english)


def integer(chance: Random) -> Pair:
    digits = chance.choice((1, 2, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7))
    number = chance.randrange(max(2, 10 ** (digits - 1)), 10**digits)
    if chance.random() < 0.4:
        number = round(number, -chance.randrange(digits))
    return same(number) if number < 100_000 and chance.random() < 0.25 else in_digits(number, 0, chance.choice(".. "))


def decimal(chance: Random) -> Pair:
    return in_digits(chance.uniform(0, 10 ** chance.choice((1, 1, 1, 2, 2, 3, 4))), chance.choice((1, 1, 1, 2, 2, 3)))


def number_word(chance: Random) -> Pair:
    below_hundred, large = chance.randint(13, 99), chance.randint(1, 99) * chance.choice((100, 1000))
    choices = (chance.randint(2, 20), below_hundred, chance.randint(100, 999), large)
    german, english = in_words(chance.choices(choices, (2, 7, 2, 1))[0])
    if chance.random() < 0.4:
        german = re.sub(r"^ein(?=hundert|tausend)", "", german)
    return Pair(german, english)


def count(chance: Random) -> Pair:
    return number_word(chance) if chance.random() < 0.45 else integer(chance)


def between(least: int, most: int) -> Callable[[Random], Pair]:
    return lambda chance: chance.choice((same, in_words))(chance.randint(least, most))


def large(chance: Random) -> Pair:
    number = chance.choice(
        (in_digits(chance.uniform(1.1, 99), 1), same(chance.randint(2, 999)), between(2, 60)(chance))
    )
    scale = chance.choice(_SCALES + _SHORT_SCALES if number.german[0].isdigit() else _SCALES)
    return Pair(f"{number.german} {scale.german}", f"{number.english} {scale.english}")


def amount(chance: Random) -> Pair:
    return chance.choice((decimal, decimal, integer, lambda chance: same(chance.randint(2, 500))))(chance)


def signed(chance: Random) -> Pair:
    sign = chance.choice(("-", "-", "-", "+", "−", "minus ", "±"))
    number = in_digits(chance.uniform(2, 60), chance.choice((0, 0, 1)))
    return Pair(sign + number.german, sign + number.english)


def percent(chance: Random) -> Pair:
    number = in_digits(chance.uniform(1, 100), chance.choice((0, 0, 1, 2)))
    german, english = chance.choice(((" %", "%"), ("%", "%"), (" Prozent", " percent")))
    if german == " Prozent" and chance.random() < 0.4:
        number = in_words(chance.randint(2, 99))
    return Pair(number.german + german, number.english + english)


def price(chance: Random) -> Pair:
    exact = in_digits(chance.uniform(0.2, 10 ** chance.randint(1, 5)), 2)
    number = chance.choice((exact, exact, integer(chance)))
    way = chance.random()
    if way < 0.35:
        sign = chance.choice("€€€€€$£")
        return Pair(
            chance.choice((f"{number.german} {sign}",) * 4 + (number.german + sign, sign + number.german)),
            sign + number.english,
        )
    if way < 0.45:
        code = chance.choice(("EUR", "EUR", "CHF", "USD"))
        return Pair(f"{number.german} {code}", f"{code} {number.english}")
    number = chance.choice((number, number, number_word(chance)))
    currency = chance.choices(_CURRENCIES, (10, 3, 1, 1))[0]
    return Pair(f"{number.german} {currency.german}", f"{number.english} {currency.english}")


def _ordinal_digits(number: int) -> str:
    return str(num2words(number, to="ordinal_num"))


def ordinal(ending: str, most: int) -> Callable[[Random], Pair]:
    def make(chance: Random) -> Pair:
        number = chance.randint(1, chance.choice((min(most, 12), most)))
        if chance.random() < 0.6:
            return Pair(f"{number}.", _ordinal_digits(number))
        german, english = in_words(number, "ordinal")
        return Pair(german + ending, english)

    return make


def spoken_time(chance: Random) -> Pair:
    german, english, ahead = chance.choice(_CLOCK)
    hour = chance.randint(1, 12)
    write = in_words if chance.random() < 0.85 else same
    return Pair(f"{german} {write(hour).german}", f"{english} {write((hour - ahead - 1) % 12 + 1).english}")


def clock_time(chance: Random) -> Pair:
    """A time with minutes keeps its digits. A full hour after noon is counted to twelve, as English says it."""
    hour, minute = chance.randint(1, 23), chance.choice((0, 15, 30, 30, 45, chance.randrange(60)))
    if chance.random() < 0.5:
        shown = chance.choice((f"{hour}", f"{hour}", f"{hour:02}"))
        german = chance.choice(("{}:{:02} Uhr", "{}:{:02} Uhr", "{}.{:02} Uhr", "{}:{:02}"))
        return Pair(german.format(shown, minute), f"{shown}:{minute:02}")
    if hour > 12:
        return Pair(f"{hour} Uhr", f"{hour - 12} p.m.")
    number = in_words(hour) if hour > 1 and chance.random() < 0.5 else same(hour)
    return Pair(f"{number.german} Uhr", f"{number.english} o'clock")


def date(chance: Random) -> Pair:
    """In the dative, as after "am"."""
    day, month, year = chance.randint(1, 31), chance.randint(1, 12), _year(chance)
    day = min(day, monthrange(year, month)[1])
    name, way = _MONTHS[month - 1], chance.random()
    if way < 0.25:
        return same(
            chance.choice((f"{day:02}.{month:02}.{year}", f"{day}.{month}.{year}", f"{year}-{month:02}-{day:02}"))
        )
    if way < 0.55:
        return Pair(f"{day}. {name.german} {year}", f"{name.english} {day}, {year}")
    if way < 0.9:
        return Pair(f"{day}. {name.german}", f"{name.english} {day}")
    german, english = in_words(day, "ordinal")
    return Pair(f"{german}n {name.german}", f"the {english} of {name.english}")


def _year(chance: Random) -> int:
    return chance.randint(chance.choice((1700, 1950, 2010)), 2035)


def reference(chance: Random) -> Pair:
    shapes = ("#####", "########", "??-####", "####/##", "?###", "##-####-?", "??####-##", "###-###-###", "?#?#?#")
    draws = {"#": "0123456789", "?": "ABCDEFGHKLMNPRSTUVWXZ"}
    return same("".join(chance.choice(draws.get(mark, mark)) for mark in chance.choice(shapes)))


def telephone(chance: Random) -> Pair:
    start = chance.choice(("0", "0", "+49 ", "+43 ", "+41 "))
    return same(f"{start}{chance.randint(30, 999)}{chance.choice(' /- ')}{chance.randint(10_000, 99_999_999)}")


SLOTS: dict[str, Callable[[Random], Pair]] = {
    "count": count,
    "amount": amount,
    "large": large,
    "signed": signed,
    "percent": percent,
    "price": price,
    "date": date,
    "clock": clock_time,
    "reference": reference,
    "telephone": telephone,
    "word": number_word,
    "few": between(2, 12),
    "some": between(2, 99),
    "nth": ordinal("n", 21),
    "anniversary": ordinal("n", 99),
    "time": lambda chance: chance.choice((spoken_time, clock_time))(chance),
    "year": lambda chance: same(_year(chance)),
    "month": lambda chance: chance.choice(_MONTHS),
    "digits": lambda chance: same(chance.randint(1, chance.choice((9, 99, 999)))),
    "grams": lambda chance: same(5 * chance.randint(1, 160)),
    "fraction": lambda chance: same(
        chance.choice(("1/2", "1/4", "3/4", "½", "¼", "1 1/2", "1", "2", "3", "2-3", "1–2"))
    ),
    "version": lambda chance: same(".".join(str(chance.randrange(14)) for _ in range(3))),
}
