"""Whether a translator keeps numbers, placeholders and tags, in sentences of patterns that its recipe does not have.

python -m tests.benchmarks.copying [--model MODEL] [--each 200] [--show]

The patterns are model-written. Each sentence comes with the English form of what it holds, which must stand in the
answer once, and not as part of a longer number or word. A pair of tags must be around the right word.
"""

import argparse
import re
from random import Random

import seqdeck

COUNTS = [
    "Im Archiv lagern noch @ ungeöffnete Briefe.",
    "Nach dem Sturm waren @ Haushalte ohne Strom.",
    "Das Video wurde bisher @ Mal angesehen.",
    "Mit @ Stimmen gewann sie die Wahl deutlich.",
    "Der Verein sammelte @ Unterschriften gegen den Plan.",
    "Warum fehlen in der Liste @ Namen?",
]
DECIMALS = [
    "Der Pegel des Flusses erreichte am Abend @ Meter.",
    "Sie gewann das Rennen mit @ Sekunden Vorsprung.",
    "Der Tank fasst höchstens @ Liter.",
    "Multipliziere das Ergebnis mit @ und runde es ab.",
    "Auf der Waage standen @ Kilogramm.",
]
PERCENTS = ["Der Akku ist zu @ geladen.", "Bei einer Beteiligung von @ ist die Wahl gültig.", "Mitglieder sparen @."]
PRICES = ["Für @ bekommt man hier kein Zimmer.", "Wir erstatten Ihnen @ für die Fahrt.", "Er bot mir @ für das Rad."]
TIMES = [
    "Der Alarm wurde um @ Uhr ausgelöst.",
    "Nach @ Uhr bleibt das Tor geschlossen.",
    "Die letzte Nachricht kam gestern um @ Uhr.",
]
DATES = ["Das Foto entstand am @.", "Seit dem @ gilt ein neuer Fahrplan.", "Der Ausweis ist nur bis zum @ gültig."]
CODES = ["Flug @ wurde gestrichen.", "Das Ersatzteil @ ist nicht mehr lieferbar.", "Wir warten vor Raum @ auf euch."]
FIELDS = [
    "Dein Paket wurde bei @ abgegeben.",
    "Leider ist @ gerade nicht erreichbar.",
    "Wir haben einen Link an @ geschickt.",
    "Ohne @ kann der Bericht nicht erstellt werden.",
    "Noch @ Tage bis zur Abreise.",
    "@ möchte @ mit dir teilen.",
    "Der Platz neben @ ist für @ reserviert.",
]
ADDRESSES = [
    "Die Karte auf @ zeigt alle Baustellen.",
    "Wer mitfahren will, meldet sich bei @ an.",
    "Seit gestern leitet @ auf @ um.",
]
SPANS = ["Vergiss nicht, vorher @ zu prüfen.", "Ohne @ startet der Dienst nicht.", "Früher hieß @ noch @."]
MARKED = [
    ("Im Garten steht ein <alter> Baum.", "old"),
    ("Gib den <Schlüssel> bitte dem Nachbarn.", "key"),
    ("Wir fahren <morgen> ans Meer.", "tomorrow"),
    ("Der Kaffee ist mir zu <heiß>.", "hot"),
    ("Meine <Schwester> hat das Bild gemalt.", "sister"),
    ("Warum ist das <Fenster> offen?", "window"),
    ("Drücke den <roten> Knopf, wenn das Licht blinkt.", "red"),
    ("Ohne <Wasser> wächst hier nichts.", "water"),
    ("Sie hat das Buch in der <Küche> gefunden.", "kitchen"),
    ("<Kinder> zahlen nur die Hälfte.", "children|kids"),
]
MONTHS = dict(Januar="January", März="March", Mai="May", Juni="June", Oktober="October", Dezember="December")  # noqa: C408
NAMES = ["sender", "owner", "days", "shop", "gast", "empfaenger", "team_name", "orderId", "ziel", "0", "1"]


def count(chance):
    value = chance.randrange(21, 10 ** chance.randint(2, 7))
    if value < 10_000 and chance.random() < 0.5:
        return str(value), f"{value}|{value:,}"
    return f"{value:,}".replace(",", "."), f"{value:,}"


def decimal(chance):
    english = f"{chance.uniform(0, 10 ** chance.randint(1, 3)):.{chance.randint(1, 2)}f}"
    return english.replace(".", ","), re.escape(english)


def percent(chance):
    english = f"{chance.uniform(13, 99):.{chance.randint(0, 1)}f}"
    return english.replace(".", ",") + chance.choice([" %", "%", " Prozent"]), rf"{re.escape(english)} ?(%|per ?cent)"


def price(chance):
    english = f"{chance.uniform(13, 10 ** chance.randint(2, 4)):,.{chance.choice([0, 2])}f}"
    german, number = english.translate(str.maketrans(",.", ".,")), re.escape(english)
    return german + chance.choice([" €", " Euro"]), rf"(€|EUR) ?{number}|{number} ?(€|euros?|EUR)"


def time(chance):
    hour, minute = chance.randint(1, 23), chance.randint(1, 59)
    in_twelve = rf"{(hour - 1) % 12 + 1}[:.]{minute:02} ?{'p' if hour >= 12 else 'a'}\.?m"
    wrong_half = rf"(?! ?{'a' if hour >= 12 else 'p'}\.?m\b)"
    return f"{hour}:{minute:02}", rf"{in_twelve}|0?{hour}[:.]{minute:02}{wrong_half}"


def date(chance):
    day, (german, english), year = chance.randint(1, 30), chance.choice([*MONTHS.items()]), chance.randint(1950, 2040)
    ordinal = f"{day}(st|nd|rd|th)?"
    return f"{day}. {german} {year}", f"({english} {ordinal}|{ordinal} (of )?{english}),? {year}"


def as_it_is(make):
    def draw(chance):
        return (made := make(chance)), re.escape(made)

    return draw


@as_it_is
def code(chance):
    letters = "".join(chance.choices("ABCDEFGHKLMNPRSTWXZ", k=chance.randint(1, 3)))
    return f"{letters}{chance.choice(['', '-'])}{chance.randint(10, 9999)}"


@as_it_is
def field(chance):
    return chance.choice(["{@}", "{@}", "{{@}}", "%s", "%d", "%1$s", "%2$s"]).replace("@", chance.choice(NAMES))


@as_it_is
def address(chance):
    form = chance.choice(["https://{}.example.org/{}", "www.{}.example/{}.html", "{}.{}@example.com"])
    return form.format(*chance.sample(NAMES[:6], 2))


@as_it_is
def span(chance):
    return chance.choice(["`{}.{}()`", "`{} --{}`", "`{}/{}.toml`"]).format(*chance.sample(NAMES[:9], 2))


def filled(patterns, draw):
    def sentence(chance):
        pattern = chance.choice(patterns)
        while len(drawn := dict(draw(chance) for _ in range(pattern.count("@")))) < pattern.count("@"):
            pass
        return pattern.replace("@", "{}").format(*drawn), list(drawn.values())

    return sentence


def marked(*pairs):
    def sentence(chance):
        (pattern, english), (start, end) = chance.choice(MARKED), chance.choice(pairs)
        form = rf"(?<!\*){re.escape(start)}(?i:(an? |the |my )?({english})){re.escape(end)}(?!\*)"
        return re.sub("<(.*)>", rf"{start}\1{end}", pattern), [form]

    return sentence


KINDS = {
    "whole numbers": filled(COUNTS, count),
    "decimals": filled(DECIMALS, decimal),
    "percentages": filled(PERCENTS, percent),
    "prices": filled(PRICES, price),
    "times": filled(TIMES, time),
    "dates": filled(DATES, date),
    "codes": filled(CODES, code),
    "placeholders": filled(FIELDS, field),
    "addresses": filled(ADDRESSES, address),
    "code spans": filled(SPANS, span),
    "HTML tags": marked(*((f"<{name}>", f"</{name}>") for name in ("b", "i", "em", "strong", "u"))),
    "Markdown": marked(("**", "**"), ("*", "*"), ("[", "]")),
}


def is_kept(answer, forms):
    return all(len(re.findall(rf"(?<![\w{{])(?<!\d[.,:])(?:{form})(?![\w}}]|[.,:]\d)", answer)) == 1 for form in forms)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="translate")
    parser.add_argument("--each", type=int, default=200, help="draws of each kind; repeats count once")
    parser.add_argument("--show", action="store_true", help="print the answers that fail")
    args, shares = parser.parse_args(), []
    model = seqdeck.load(args.model, device="cpu")
    for kind, make in KINDS.items():
        chance = Random(kind)
        cases = dict(make(chance) for _ in range(args.each))
        failed = [answer for answer in model(cases) if not is_kept(answer.output, cases[answer.input])]
        shares.append(1 - len(failed) / len(cases))
        print(f"{kind:<14} {shares[-1]:6.1%} of {len(cases)}")
        for answer in failed if args.show else []:
            print(f"    {answer.input} → {answer.output}")
    print(f"{'mean':<14} {sum(shares) / len(shares):6.1%}")


if __name__ == "__main__":
    main()
