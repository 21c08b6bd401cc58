"""Every set that is named is read, as often as its weight says."""

from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from seqdeck.engine.errors import UsageError
from seqdeck.engine.runs.spec import Spec, split_commands
from seqdeck.engine.training.splits import load_splits
from seqdeck.tui.terminal import train_arguments


@pytest.fixture(autouse=True)
def files():
    for name in "ab":
        Path(f"{name}.tsv").write_text("".join(f"{name}{n}\t{name.upper()}{n}\n" for n in range(100)))
        Path(name).write_text("".join(f"{name}, line {n}\n" for n in range(100)))
    Path("v.tsv").write_text("v\tV\n")


def spec(words):
    train_arguments.arguments(parser := ArgumentParser())
    return train_arguments.spec_from(parser.parse_args(["translate", *words.split()]))


def splits(words):
    return load_splits(spec(words), lambda _: None)


@pytest.mark.parametrize(
    ("words", "counts"),
    [
        ("--data a.tsv b.tsv", {"a.tsv": 100, "b.tsv": 100}),
        ("--data a.tsv --data b.tsv", {"a.tsv": 100, "b.tsv": 100}),
        ("--data a b", {"": 100}),
        ("--data a b --data b.tsv --weights 2.5 0.25", {"a + b": 250, "b.tsv": 25}),
        ("--data a.tsv b.tsv --weights 3 1", {"a.tsv": 300, "b.tsv": 100}),
        ("--data a.tsv b.tsv --data a b --weights 2 1", {"a.tsv": 200, "b.tsv": 200, "a + b": 100}),
    ],
)
def test_each_set_is_read_as_often_as_its_weight(words, counts):
    found = splits(f"{words} --valid v.tsv")
    shares = [share for count, share in found.sampled for _ in range(count)]
    read = Counter()
    for example, share in zip(found.train, [1] * (len(found.train) - len(shares)) + shares, strict=True):
        read[example.origin] += share
    assert read == counts


def test_every_validation_set_is_read():
    assert len(splits("--data a b --valid a.tsv --valid b.tsv v.tsv").valid) == 201


def test_no_copy_of_a_held_out_source_stays_in_training():
    found = splits("--data a.tsv --data a.tsv --data b.tsv --weights 3 1.5 1")
    held = {example.source for example in found.valid}
    assert len(held) == 10
    assert not held & {example.source for example in found.train}


@pytest.mark.parametrize("weights", ["1 2", "1 2 3", "0", "nan"])
def test_weights_that_do_not_fit_are_refused(weights):
    with pytest.raises(UsageError, match="weight"):
        splits(f"--data a b --weights {weights}")


def test_the_command_repeats_the_sets_and_survives_any_name():
    asked = spec("--data a b --data b.tsv --weights 2 0.5")
    assert "--data a b --data b.tsv --weights 2 0.5" in asked.command
    odd = replace(asked, data=[['it\'s && "so" && on.tsv']])
    assert split_commands(replace(odd, base_command=asked.command).command) == [asked.command, odd.command]


def test_a_flat_list_of_files_is_one_set():
    stored = asdict(spec("--data a b")) | {"data": ["a", "b"]}
    del stored["weights"]
    assert Spec.from_dict(stored).data == [["a", "b"]]


def test_a_fraction_of_a_set_is_drawn_anew_in_each_epoch():
    from seqdeck.engine.training.prepared import Prepared
    from tests.support.training import train

    Path("whole.txt").write_text("aa\nab\n")
    Path("part.txt").write_text("".join(f"{'c' * length}\n" for length in range(3, 11)))
    sets = ["--data", "whole.txt", "--data", "part.txt", "--weights", 2, 0.25, "--valid", "whole.txt"]
    run = train(["reverse", "--preset", "tiny", *sets, "--steps", 2])
    prepared = Prepared.load(run.folder)
    epochs = [(prepared.of_epoch(run.spec.settings.training, 0, epoch).lengths - 2).tolist() for epoch in range(40)]
    assert all(len(lengths) == 6 and lengths.count(2) == 4 for lengths in epochs)
    assert set().union(*epochs) == set(range(2, 11))
