"""How well a translator's doubt tells its worst sentences from its best, by chrF.

python -m tests.benchmarks.doubt [--model MODEL] [--set newstest2014]
"""

import argparse

import numpy as np

import seqdeck
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Prediction


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="translate")
    parser.add_argument("--set", default="newstest2014", choices=["newstest2013", "newstest2014"])
    args, task = parser.parse_args(), TASKS["translate"]
    splits = task.corpus("mixed").load()
    pairs = [pair for pair in splits.valid + splits.test if pair.origin == args.set]
    model = seqdeck.load(args.model, device="cpu")
    answers = model([pair.source for pair in pairs])
    predictions = [Prediction(*pair[:2], answer.output) for pair, answer in zip(pairs, answers, strict=True)]
    chrf = -np.array(task.badness(predictions))
    flagged = np.array([answer.doubtful for answer in answers])[np.argsort(chrf, kind="stable")]
    correlation = np.corrcoef(chrf, [answer.confidence for answer in answers])[0, 1]
    print(f"{args.set}, {len(pairs):,} sentences; threshold {answers[0].doubt.threshold}")
    print(f"doubtful: {flagged[: len(pairs) // 10].mean():.1%} of the worst tenth, ", end="")
    print(f"{flagged[-(len(pairs) // 4) :].mean():.1%} of the best quarter, {flagged.mean():.1%} of all")
    print(f"confidence correlates {correlation:.2f} with chrF")
    german, english = (
        np.mean([one.foreign for one in side]) for side in (answers, model(pair.target for pair in pairs))
    )
    print(f"taken for another language: {german:.1%} of the German, {english:.1%} of the English")


if __name__ == "__main__":
    main()
