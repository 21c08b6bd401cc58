"""Real models against transformers: `python -m tests.tools.pulled hf:ORG/NAME...` pulls each, and writes a row."""

import resource
import subprocess
import sys

import seqdeck
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load

PROMPTS = [
    "The potato comes from",
    "Once upon a time, in a village by the sea,",
    "A",
    "def fibonacci(n):\n    if n < 2:",
    "Q: What is the capital of Australia?\nA:",
    "Angela Merkel met Emmanuel Macron in Paris on Monday.",
    "translate English to German: The house is wonderful.",
    "summarize: The council voted on Tuesday to close the old bridge, which engineers had called unsafe since 2019.",
    "Zwei Kinder spielen mit einem Hund im Park.",
    "東京は日本の",
    "I love it 😀😀",
    "  indented, with  double  spaces ",
    "WHY IS EVERYONE SHOUTING",
    "1, 1, 2, 3, 5, 8,",
    "“Don’t go,” she said — and then",
    "See https://example.org/a_b?c=1 or write to ana@example.org",
    "The café's crème brûlée costs €7.50, and",
    "[bold]markup[/] and <b>tags</b>\tafter a tab",
    "Siemens AG and the University of Cape Town don't agree .",
    "Attention mechanisms let a model weigh its inputs. We show that, contrary to a common belief, the weights are",
]


def gap_from_transformers(source, prompts=PROMPTS, tokens=8):
    """In log-probability. The greedy texts or the tags must be the same, alone and batched."""
    import transformers

    from seqdeck.export.pulling.repository import Repository
    from tests.support.pretrained import Reference, disagreement

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    autos = {"continue": "CausalLM", "translate": "Seq2SeqLM", "tag": "TokenClassification"}
    bundle = Bundle.find(source)
    auto = getattr(transformers, f"AutoModelFor{autos[bundle.task.name]}")
    folder = Repository.open(source).folder
    reference = Reference(folder, auto, prefix=bundle.manifest.text.prefix)
    return disagreement(load(bundle, "cpu").model, reference, prompts, tokens)


def main(source):
    info = seqdeck.pull(source)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    gap = gap_from_transformers(source)
    print(f"| {source} | {info.bytes / 1e6:,.0f} | {peak / 1e6:,.0f} | {gap:.0e} |", flush=True)


if __name__ == "__main__":
    if sys.argv[2:]:  # a process each, since the peak of memory is that of all its children
        for one in sys.argv[1:]:
            subprocess.run([sys.executable, "-m", __spec__.name, one], check=False)
    else:
        main(sys.argv[1])
