"""The generated and altered sets, and how large each is."""

from collections.abc import Callable, Sequence
from itertools import islice
from random import Random

from recipes.translator import instructions, markup, spellings, swaps, verbatim
from recipes.translator.alignment import Aligned
from recipes.translator.frames import filled
from recipes.translator.pairs import Pair, capitalised
from recipes.translator.quantities import same
from recipes.translator.real import Real

Alteration = Callable[[Aligned, Random], Pair | None]
_LONGEST = 85  # characters of a sentence that is altered: a longer one costs more and teaches the same
_LEAST_COVERAGE = 0.6


def _typed(way: Callable[[Pair, Random], Pair]) -> Alteration:
    return lambda row, chance: way(row.pair, chance)


_ALTERATIONS: dict[str, list[tuple[Alteration, int]]] = {
    "numbers": [(swaps.other_number, 9000), (swaps.numbered_noun, 2000)],
    "names": [(swaps.other_name, 12000), (swaps.addressed, 2000)],
    "negation": [(swaps.opposite, 8000)],
    "copies": [(swaps.unknown_word, 3000), (swaps.stand_in, 4000), (swaps.phrase_stand_ins, 5000)],
    "markup": [
        (markup.marked_words, 10000),
        (markup.marked_sentence, 2500),
        (markup.with_emoji, 3000),
        (markup.with_address, 1000),
    ],
    "spellings": [
        (_typed(spellings.without_umlauts), 9000),
        (_typed(spellings.without_stop), 8000),
        (_typed(spellings.lower_case), 9000),
        (_typed(spellings.capitals), 3000),
        (_typed(spellings.with_slip), 7000),
        (spellings.gendered, 3000),
        (spellings.stressed, 1000),
        (spellings.fragment, 3000),
    ],
}
_DRAWS = {"numbers": 170, "names": 90, "negation": 60, "copies": 60}  # of each frame
_NOUNS, _ENGLISH, _CODE, _PHRASE_DRAWS = 45000, 4500, 2000, 40


def _altered(rows: Sequence[Aligned], alter: Alteration, size: int, chance: Random) -> list[Pair]:
    tries = ((row, alter(row, chance)) for row in chance.sample(rows, len(rows)))
    return list(islice((pair for row, pair in tries if pair and pair != row.pair), size))


def _phrases(chance: Random) -> list[Pair]:
    written = [
        pair for name in ("everyday", "letters", "labels", "software") for pair in filled(name, _PHRASE_DRAWS, chance)
    ]
    return list(dict.fromkeys(written + [spellings.casual(pair, chance) for pair in written]))


def _words(dictionary: Sequence[Pair], chance: Random) -> list[Pair]:
    """Some entries are written as headings."""
    return [Pair(*map(capitalised, entry)) if chance.random() < 0.25 else entry for entry in dictionary]


def _instructions(rows: Sequence[Aligned], verbs: Sequence[Pair], chance: Random) -> list[Pair]:
    spoken = instructions.actions_in(row.pair for row in rows)
    actions = 2 * (spoken + instructions.listed_actions(verbs))
    return [pair for action in actions if (pair := instructions.instruction(action, spoken, chance))]


def made_sets(real: Real, seed: int) -> dict[str, list[Pair]]:
    chance = Random(seed)
    rows = [
        row
        for rows in real.sets.values()
        for row in rows
        if len(row.pair.german) <= _LONGEST and row.coverage >= _LEAST_COVERAGE
    ]
    sets = {
        name: [pair for alter, size in ways for pair in _altered(rows, alter, size, chance)]
        for name, ways in _ALTERATIONS.items()
    }
    for name, draws in _DRAWS.items():
        for pair in filled(name, draws, chance):
            sets[name].append(spellings.without_stop(pair, chance) if chance.random() < 0.15 else pair)
    sets["copies"] += [same(row.pair.english) for row in chance.sample(rows, _ENGLISH)]
    sets["copies"] += [same(verbatim.code(chance)) for _ in range(_CODE)]
    alone = (*verbatim.SLOTS.values(), verbatim.emoji)
    sets["copies"] += [same(make(chance)) for make in alone if make is not verbatim.surname for _ in range(60)]
    nouns = list(
        swaps.other_nouns(
            [row for row in rows if len(row.pair.german) <= 60 and row.coverage >= 0.75], real.dictionary, chance
        )
    )
    sets["nouns"] = chance.sample(nouns, min(_NOUNS, len(nouns)))
    sets["instructions"] = _instructions(rows, real.verbs, chance)
    return sets | {"phrases": _phrases(chance), "dictionary": _words(real.dictionary, chance)}
