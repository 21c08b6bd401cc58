"""Text in to text out, beside the fastest peer in the same run. It needs `pip install ctranslate2`.

python -m tests.benchmarks.inference [--threads 1] [--device cpu] [--json]

Times are the best of three turns, in milliseconds. `ratio` is the peer's time over ours, so above 1 is faster.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import nltk

from engine.decoding.options import Options
from engine.tasks import TASKS
from export.bundle import Bundle
from export.runtime.loading import load
from tests.benchmarks import peers
from tests.support.commands import SEQDECK

TURNS = 3


def race(name, ours, peer, *, units=1):
    """Also gives the share of their outputs that are the same, where both return lists of them."""
    times, outputs = {ours: [], peer: []}, {}
    for job in [ours, peer] * TURNS:
        began = time.perf_counter()
        outputs[job] = job()
        times[job].append(1000 * (time.perf_counter() - began) / units)
    row = {"name": name, "ours": min(times[ours]), "peer": min(times[peer])}
    row["ratio"] = row["peer"] / row["ours"]
    if isinstance(outputs[peer], list):
        row["same"] = sum(map(str.__eq__, outputs[ours], outputs[peer])) / len(outputs[peer])
    return row


def translation(model, peer, pieces):
    texts = [example.source for example in TASKS["translate"].corpus("mixed").load().valid]
    texts = random.Random(0).sample(texts, 3000)

    def ours(batches, beam):
        options = Options(beam=beam, split=False)
        return [answer.output for batch in batches for answer in model.task.answer(model, batch, options)]

    def theirs(batches, beam):
        how = {"beam_size": beam, "max_batch_size": 64, "max_decoding_length": 128}
        found = (one for batch in batches for one in peer.translate_batch(pieces.encode(batch, out_type=str), **how))
        return [pieces.decode(one.hypotheses[0]) for one in found]

    singly = [[text] for text in texts[:100]]
    for name, batches, beam in (("one", singly, 1), ("file", [texts], 1), ("beam", [texts], 5)):
        row = race(
            f"translate-{name}", partial(ours, batches, beam), partial(theirs, batches, beam), units=len(batches)
        )
        assert row["same"] > 0.5, "the peer does not compute our model"  # it rounds to int8, and frames nothing
        yield row


def continuation(model, peer, pieces):
    prompt = TASKS["continue"].example
    runs = (Options(seed=seed, max_tokens=200) for seed in range(100))
    options = next(one for one in runs if model.task.answer(model, [prompt], one)[0].cut)

    def theirs():
        how = {"min_length": 200, "max_length": 200, "sampling_topk": 0, "sampling_temperature": 0.7}
        return pieces.decode(
            [one.token for one in peer.generate_tokens(["<s>", *pieces.encode(prompt, out_type=str)], **how)]
        )

    yield race("continue-one", lambda: list(model.task.stream(model, prompt, options)), theirs)


def tagging(model):
    texts, peer = [example.source for example in TASKS["tag"].corpus("ewt").load().train[:5000]], peers.perceptron()

    def theirs():
        tagged = (peer.tag(nltk.word_tokenize(text, preserve_line=True)) for text in texts)
        return "\n".join(" ".join(map("/".join, sentence)) for sentence in tagged)

    yield race("tag-file", lambda: model.task.answer(model, texts, Options()), theirs)


def starting():
    """The peer here is no more than importing ONNX Runtime."""
    commands = (
        [SEQDECK, "translate", "--device=cpu", TASKS["translate"].example],
        [sys.executable, "-c", "import onnxruntime"],
    )
    yield race("cold-answer", *(partial(subprocess.run, words, capture_output=True, check=True) for words in commands))


def rows(folder, device, threads):
    for task, job in (("translate", translation), ("continue", continuation)):
        peer = peers.in_ctranslate2(task, folder, device=device, threads=threads)
        yield from job(load(Bundle.find(task), device, threads).model, *peer)
    yield from tagging(load(Bundle.find("tag"), "cpu", 1).model)
    yield from starting()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = rows(Path(folder), args.device, args.threads)
        if args.json:
            print(json.dumps(list(found)))
        for row in found:
            same = f"  {row['same']:.0%} the same" if "same" in row else ""
            print(f"{row['name']:15} {row['ours']:9,.1f} {row['peer']:9,.1f}  {row['ratio']:.2f}{same}", flush=True)


if __name__ == "__main__":
    main()
