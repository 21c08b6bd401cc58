"""What the views cost: each on the shipped models, occlusion beside inseq's on GPT-2, and a long prompt's memory.

python -m tests.benchmarks.probing [views] [inseq] [memory] [--model MODEL]

Times are CPU time on one thread. `inseq` needs `pip install inseq`, best into a folder of its own on PYTHONPATH.
"""

import resource
import time
from argparse import ArgumentParser
from importlib.metadata import version

import seqdeck
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.inside.attribution import occlusion
from seqdeck.engine.probing.parts import forced, parts_of
from seqdeck.engine.probing.views import VIEWS
from seqdeck.engine.tasks import TASKS

GPT2 = "openai-community/gpt2"
PROMPT = "The committee met on Tuesday to discuss the new library, and"
TARGET = " it decided to put off the vote until the architects had shown their plans to the town"


def timed(job, *arguments, **more):
    began = time.process_time()
    found = job(*arguments, **more)
    return time.process_time() - began, found


def views(_):
    """The first time that each is asked, once PyTorch has the model."""
    for name, task in TASKS.items():
        model, seconds = seqdeck.load(name, device="cpu", threads=1), {}
        model.probe("lens", task.example)
        for view, about in VIEWS.items():
            for method in about.methods or [None]:
                try:
                    seconds[f"{view} {method or ''}".strip()] = timed(model.probe, view, task.example, method=method)[0]
                except seqdeck.UsageError:  # the model has no such thing
                    continue
        slowest = sorted(seconds, key=seconds.get, reverse=True)[:3]
        print(f"{name}: {len(seconds)} views;", ", ".join(f"{view} {seconds[view]:.2f} s" for view in slowest))


def beside_inseq(name):
    """inseq also hides each token that was written before, so for the like work ours is made to do that too."""
    import inseq

    model = seqdeck.load(name, device="cpu", threads=1)
    model.probe("why", "To warm", target="up")
    [part] = parts_of(model._model, forced(model._model, PROMPT, TARGET, Options()))
    view = timed(model.probe, "why", PROMPT, target=TARGET)[0]
    alike = timed(list, occlusion(model._subject.anatomy(), part, range(len(part.fed))))[0]
    peer = inseq.load_model(GPT2, "occlusion", device="cpu")
    peer.attribute("To warm", "To warm up", show_progress=False)
    theirs, found = timed(peer.attribute, PROMPT, PROMPT + TARGET, show_progress=False)
    print(f"{len(part.written)} tokens after {len(part.prefix)}; its map: {tuple(found[0].target_attributions.shape)}")
    print(f"inseq {version('inseq')}: {theirs:.1f} s")
    print(f"the like work: {alike:.2f} s, {theirs / alike:.1f} times as fast")
    print(f"the view: {view:.2f} s, {theirs / view:.1f} times as fast")


def memory(name):
    """Occlusion and `heads` repeat one batch, so the first two tell their peak."""
    from itertools import islice

    from seqdeck.engine.probing.question import Question
    from seqdeck.engine.probing.views import examine

    def peak():
        return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB"

    model = seqdeck.load(name, device="cpu", threads=1)
    model.probe("lens", "To warm", target="up")
    tokenizer = model._model.tokenizer
    prompt = "".join(tokenizer.pieces(tokenizer.encode([f"{PROMPT}{TARGET}. " * 40])[0][:1000])).strip()
    answer = forced(model._model, prompt, "it was so", Options())
    print(f"loaded: {peak()}")
    for view, method in (
        ("lens", None),
        ("probs", None),
        ("attention", None),
        ("why", None),
        ("heads", None),
        ("why", "gradient"),
    ):
        list(islice(examine(Question(subject=model._subject, view=view, answer=answer, method=method)), 3))
        print(f"after {view} {method or ''}: {peak()}")


def main():
    parts = {"views": views, "inseq": beside_inseq, "memory": memory}
    parser = ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model", default=f"hf:{GPT2}")
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args.model)


if __name__ == "__main__":
    main()
