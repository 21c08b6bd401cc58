"""Makes the shipped translator: python -m recipes.translator DATA_FOLDER WORK --minutes M

WORK gets the training sets and the bundle. A smaller model than the shipped one is grown first. Run again, it goes on
where it was stopped. Another seed draws other generated pairs.
"""

import argparse
import json
import os
import shutil
from pathlib import Path

import seqdeck
from recipes.translator.base import is_grown, write_base
from recipes.translator.data import write_sets
from recipes.translator.ship import ship
from seqdeck.engine.config.settings import Value
from seqdeck.export.bundle.bundle import Bundle

SETTINGS: dict[str, Value] = {
    "batch_tokens": 5000,
    "learning_rate": 0.002,
    "momentum": 0.95,
    "weight_decay": 0.1,
    "warmup": 60,
    "cooldown": 0.7,
    "dropout": 0.05,  # an hour is one epoch
    "plain_epochs": 0,
    "splitting": 0.02,
    "averaging": 0.03,
    "mixing": 1,  # the base is a start, and not a skill to keep
    "validations": 6,
    "valid_examples": 2000,
}


def train(sets: Path, base: Path | str, args: argparse.Namespace) -> None:
    if args.name in [run.name for run in seqdeck.runs()]:
        run = seqdeck.Run(args.name)
        if run.state == "running":
            run.wait(progress=True)
        elif run.history.seconds < 60 * args.minutes:
            run.resume(minutes=args.minutes, progress=True)
        return
    weights = json.loads((sets / "weights.json").read_text(encoding="utf-8"))
    seqdeck.train(
        "translate",
        base=base,
        data=[sets / name for name in weights],
        weights=list(weights.values()),
        valid=sets / "valid.tsv",
        settings=SETTINGS | dict(change.split("=") for change in args.changes),
        minutes=args.minutes,
        seed=args.seed,
        name=args.name,
        threads=args.threads,
        progress=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--minutes", type=float, required=True, help="in all")
    parser.add_argument("--from", dest="base", default="translate", metavar="MODEL", help="default: the shipped one")
    parser.add_argument("--exclude", type=Path, nargs="+", default=[], metavar="FILE", help="text never to train on")
    parser.add_argument("--set", dest="changes", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--name", default="translator", metavar="RUN")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    os.environ["SEQDECK_DATA"] = str(args.data)
    sets, base, bundle = (args.work / name for name in ("sets", "base", "bundle"))
    if not (sets / "weights.json").exists():
        write_sets(args.data, sets, args.exclude, args.seed)
    if not (base.exists() or is_grown(args.base)):
        write_base(sets, args.base, base)
    train(sets, base if base.exists() else args.base, args)
    shutil.rmtree(bundle, ignore_errors=True)
    recipe = f"python -m recipes.translator DATA_FOLDER WORK --minutes {args.minutes:g} --seed {args.seed}"
    recipe += "".join(f" --set {change}" for change in args.changes)
    ship(args.name, args.data, bundle, f"{Bundle.find(args.base).manifest.command} && {recipe}")


if __name__ == "__main__":
    main()
