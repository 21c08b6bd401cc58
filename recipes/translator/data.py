"""Writes the training sets, `valid.tsv` and `weights.json`: python -m recipes.translator.data DATA_FOLDER OUT"""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from recipes.translator.made import made_sets
from recipes.translator.pairs import Pair, key
from recipes.translator.real import Real, read_real

# How often an epoch reads a set, where that is not once.
_WEIGHTS = {"multi30k": 3, "phrases": 4, "markup": 2, "copies": 2} | dict.fromkeys(
    ("news", "wmttest", "wiki", "ding_sent", "numbers", "negation"), 2
)


def _write(file: Path, pairs: Iterable[Pair]) -> None:
    file.write_text("".join(f"{german}\t{english}\n" for german, english in pairs), encoding="utf-8", newline="\n")


def write_sets(real: Real, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    sets = {name: [row.pair for row in rows] for name, rows in real.sets.items()} | made_sets(real)
    barred = real.barred - {""}  # a line of marks or emoji alone has no key
    for name, pairs in sets.items():
        kept = [pair for pair in dict.fromkeys(pairs) if all(pair) and key(pair.german) not in barred]
        _write(out / f"{name}.tsv", kept)
        sys.stderr.write(f"{name}: {len(kept):,} pairs\n")
    _write(out / "valid.tsv", real.valid)
    weights = {f"{name}.tsv": _WEIGHTS.get(name, 1) for name in sets}
    (out / "weights.json").write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the translator's training data.")
    parser.add_argument("data", type=Path, help="the folder of corpora, with german/ in it")
    parser.add_argument("out", type=Path)
    parser.add_argument("--exclude", type=Path, nargs="+", default=[], metavar="FILE", help="texts to keep out")
    arguments = parser.parse_args()
    os.environ["SEQDECK_DATA"] = str(arguments.data)
    write_sets(read_real(arguments.data, arguments.exclude), arguments.out)


if __name__ == "__main__":
    main()
