"""Writing the training sets, `valid.tsv` and `weights.json`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from recipes.translator.made import made_sets
from recipes.translator.pairs import Pair, key
from recipes.translator.real import read_real

# How often an epoch reads a set, where that is not once.
_WEIGHTS = {"multi30k": 3, "phrases": 4, "markup": 2, "copies": 2} | dict.fromkeys(
    ("news", "wmttest", "wiki", "ding_sent", "numbers", "negation"), 2
)


def _write(file: Path, pairs: Iterable[Pair]) -> None:
    file.write_text("".join(f"{german}\t{english}\n" for german, english in pairs), encoding="utf-8", newline="\n")


def write_sets(data: Path, out: Path, exclude: list[Path], seed: int) -> None:
    real = read_real(data, exclude)
    out.mkdir(parents=True, exist_ok=True)
    sets = {name: [row.pair for row in rows] for name, rows in real.sets.items()} | made_sets(real, seed)
    barred = real.barred - {""}  # a line of marks or emoji alone has no key
    for name, pairs in sets.items():
        kept = [pair for pair in dict.fromkeys(pairs) if all(pair) and key(pair.german) not in barred]
        _write(out / f"{name}.tsv", kept)
        sys.stderr.write(f"{name}: {len(kept):,} pairs\n")
    _write(out / "valid.tsv", real.valid)
    weights = {f"{name}.tsv": _WEIGHTS.get(name, 1) for name in sets}
    (out / "weights.json").write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
