"""Teach the shipped translator a house style from 2,000 pairs in two minutes, and score it on pairs held out.

python -m tests.benchmarks.fine_tuning
"""

import re
from pathlib import Path

from seqdeck.engine.tasks import TASKS
from tests.benchmarks.race import scratch
from tests.support.commands import installed

TERMS = {"man": "gentleman", "woman": "lady", "dog": "hound", "boy": "lad", "girl": "lass", "street": "boulevard"}


def restyled(pairs, name):
    """Write the pairs with the house's terms, and return their English."""
    english = [re.sub(rf"\b({'|'.join(TERMS)})\b", lambda found: TERMS[found[0]], pair.target) for pair in pairs]
    Path(f"{name}.de").write_text("".join(f"{pair.source}\n" for pair in pairs), encoding="utf-8")
    Path(f"{name}.en").write_text("".join(f"{line}\n" for line in english), encoding="utf-8")
    return english


def main():
    splits = TASKS["translate"].corpus("multi30k").load()
    with scratch():
        restyled(splits.train[::14][:2000], "own")
        references = restyled(splits.valid, "held")
        words = ["--from", "translate", "--data", "own.de", "own.en", "--minutes", 2, "--name", "tuned"]
        assert installed("train", "translate", *words).status == 0
        for model in ("translate", "tuned"):
            outputs = installed("translate", "--model", model, "--input", "held.de").lines
            used = [
                bool(re.search(rf"\b{term}\b", output))
                for reference, output in zip(references, outputs, strict=True)
                for term in TERMS.values()
                if re.search(rf"\b{term}\b", reference)
            ]
            bleu = installed("eval", model, "--data", "held.de", "held.en", "--json").records[0]["bleu"]
            print(f"{model}: the house's term in {sum(used)} of {len(used)} places, BLEU {bleu:.1f}")


if __name__ == "__main__":
    main()
