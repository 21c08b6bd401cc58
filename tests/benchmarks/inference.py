"""Text in to text out, beside the fastest peer in the same run. It needs `pip install ctranslate2`.

python -m tests.benchmarks.inference [--threads 1] [--device cpu] [--json] [GROUP...]

Each figure is the best of several turns. `ratio` is the peer's over ours, so above 1 is better.
"""

import argparse
import json
import random
from functools import cache, partial
from pathlib import Path

import nltk
import sacrebleu
import torch

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.graphs.exporting import export_run
from seqdeck.export.runtime.loading import load
from tests.benchmarks import fronts, peer_pipe, peers
from tests.benchmarks.pulled import pulled
from tests.benchmarks.race import TURNS, milliseconds, race, row, scratch
from tests.support.models import in_torch
from tests.support.training import sets, train

CT2 = "CTranslate2"


@cache
def examples(task, corpus, count):
    """From the validation part, in a fixed random order."""
    return random.Random(0).sample(TASKS[task].corpus(corpus).load().valid, count)


def answers(model, batches, **options):
    options = Options(**options)
    return [answer.output for batch in batches for answer in model.task.answer(model, batch, options)]


def translation(args):
    texts, references, *_ = map(list, zip(*examples("translate", "mixed", 3000), strict=True))
    model, pieces = load(Bundle.find("translate"), args.device, args.threads).model, peers.pieces("translate")
    engines = peers.engines(peers.converted("translate", args.device), args.device, args.threads)
    singly = [[text] for text in texts[:200]]

    def theirs(batches, beam, engine, size):
        return [one for batch in batches for one in peer_pipe.translate(engine, pieces, batch, beam=beam, batch=size)]

    for name, batches, beam in (("one", singly, 1), ("file", [texts], 1), ("beam", [texts], 5)):
        settings = [(engine, size) for engine in engines for size in ((1,) if batches is singly else (8, 16, 32, 64))]
        trial = [batch[:1000] for batch in batches]
        settings.sort(key=lambda setting: milliseconds(partial(theirs, trial, beam, *setting)))
        jobs = partial(answers, model, batches, beam=beam, split=False), partial(theirs, batches, beam, *settings[0])
        ours, peer = (job() for job in jobs)
        same = sum(map(str.__eq__, ours, peer)) / len(ours)
        bleu = [sacrebleu.corpus_bleu(side, [references[: len(side)]], force=True).score for side in (ours, peer)]
        assert same > 0.5 and bleu[0] > bleu[1] - 1, "the two do not answer alike"
        timed = race(f"translate-{name}", *jobs, CT2, units=len(batches), turns=3 if beam > 1 else TURNS)
        yield timed | {"same": same, "bleu": bleu[0], "peer_bleu": bleu[1]}


def continuation(args):
    model, pieces = load(Bundle.find("continue"), args.device, args.threads).model, peers.pieces("continue")
    engines = peers.engines(peers.converted("continue", args.device), args.device, args.threads)
    prompt, options = TASKS["continue"].example, fronts.long_sample(model)
    streams = [partial(peers.streamed, engine, pieces, prompt) for engine in engines]
    stream = min(streams, key=lambda one: milliseconds(lambda: list(one())))
    yield race(
        "continue-one",
        lambda: list(model.task.stream(model, prompt, options)),
        lambda: pieces.decode(list(stream())),
        CT2,
        turns=30,
    )


def tagging(args):
    texts = [example.source for example in TASKS["tag"].corpus("ewt").load().train[:5000]]
    perceptron, spacy_tagger = peers.perceptron(), peers.spacy_tagger()

    def ours(batches):
        fresh = [load(Bundle.find("tag"), "cpu", 1).model for _ in range(TURNS)]  # which remember no word
        return lambda: answers(fresh.pop(), batches)

    def by_nltk(texts):
        tagged = (perceptron.tag(nltk.word_tokenize(text, preserve_line=True)) for text in texts)
        return [" ".join(map("/".join, sentence)) for sentence in tagged]

    def by_spacy():
        return [" ".join(f"{word.text}/{word.tag_}" for word in words) for words in spacy_tagger.pipe(texts)]

    yield race("tag-one", ours([[text] for text in texts[:200]]), partial(by_nltk, texts[:200]), "NLTK", units=200)
    yield race("tag-file", ours([texts]), partial(by_nltk, texts), "NLTK")
    if spacy_tagger:
        yield race("tag-file-spacy", ours([texts]), by_spacy, "spaCy", turns=3)


def beside_pytorch(name, bundle, texts, args, **options):
    models = load(bundle, args.device, args.threads).model, in_torch(bundle)
    torch.set_num_threads(args.threads)
    for size, batches in (("one", [[text] for text in texts[:20]]), ("file", [texts])):
        jobs = (partial(answers, model, batches, temperature=0, **options) for model in models)
        yield race(f"{name}-{size}", *jobs, "PyTorch", units=len(batches), turns=3)


def reversal(args):
    words = [example.source for example in examples("reverse", "wordnet", 3000)]
    yield from beside_pytorch("reverse", Bundle.find("reverse"), words, args)


def barely_trained(task, preset):
    """The real shape and vocabulary, after one step: that costs as much to run as a trained model."""
    words = [task, "--preset", preset, "--steps", 1, "--threads", 1, *sets(validations=1, valid_examples=20)]
    return train(words, name=f"{task}-{preset}")


def classics(args):
    for task in TASKS.values():
        for preset in (preset for preset in task.presets if preset.name not in ("default", "large", "tiny")):
            run = barely_trained(task.name, preset.name)
            texts = [task.question(example)[0] for example in examples(task.name, preset.corpus, 300)]
            yield from beside_pytorch(run.name, Bundle.find(run.name), texts, args, max_tokens=15)


def exporting(args):
    """Ours traces the graphs, calibrates them and checks them against PyTorch; the peer only writes weights."""
    run = barely_trained("translate", "default")
    ours = min(milliseconds(partial(export_run, run, Path(f"out-{turn}"), precision="int8")) for turn in range(3))
    yield row("export", ours, min(milliseconds(partial(peers.converted, "translate", "cpu")) for _ in range(3)), CT2)


def processes(args):
    yield from fronts.rows([example.source for example in examples("translate", "mixed", 3000)], args.threads)


JOBS = (translation, continuation, tagging, processes, pulled, reversal, classics, exporting)
GROUPS = {job.__name__: job for job in JOBS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with scratch():
        found = (one for name in args.groups or GROUPS for one in GROUPS[name](args))
        if args.json:
            print(json.dumps(list(found)))
        for one in found:
            line = "{name:28} {ours:9,.2f} {peer:9,.2f} {unit:2} {ratio:6.2f}  {against}"
            line += ": {same:.0%} the same, BLEU {bleu:.1f} and {peer_bleu:.1f}" * ("same" in one)
            line += ": {divergence:.3f} and {peer_divergence:.3f} nats from fp32" * ("divergence" in one)
            print(line.format(**one), flush=True)


if __name__ == "__main__":
    main()
