"""The model card: a bundle's manifest, for people."""

import re

from seqdeck.engine.runs.spec import split_commands
from seqdeck.engine.tasks.metrics.formatting import duration, format_metric, metric_label
from seqdeck.export.bundle.bundle import Manifest

_MARKUP = re.compile(r"[\\`*\[\]<>|#~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is plain


def model_card(manifest: Manifest) -> str:
    parity = manifest.parity
    settings = ", ".join(f"{key}={value}" for key, value in manifest.settings.flat().items())
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    lines = [
        f"# seqdeck {manifest.task}: {_plain(manifest.preset)}, on {_plain(manifest.corpus or 'private data')}",
        "",
        f"{manifest.weights:,} parameters, stored as {manifest.precision}. "
        f"To use it: `seqdeck {manifest.task} --model THIS_FOLDER`.",
        "",
        "## Training",
        "",
        *(f"    {_visible(command)}" for command in split_commands(manifest.command)),
        "",
        f"The best checkpoint, from step {manifest.step:,}, after {duration(manifest.seconds)} "
        f"on {_plain(manifest.hardware)}.",
        f"Made with {_plain(versions)}.",
        "",
        f"Settings: {_plain(settings)}.",
        "",
        "## Scores",
        "",
        "| on | examples | metrics |",
        "| --- | --- | --- |",
    ]
    signatures = set()
    for what, metrics in manifest.scores.items():
        numbers = {name: value for name, value in metrics.items() if isinstance(value, float)}
        shown = ", ".join(f"{metric_label(name)} {format_metric(name, value)}" for name, value in numbers.items())
        lines.append(f"| {_plain(what)} | {metrics['examples']:,} | {shown} |")
        signatures |= {metrics["signature"]} if "signature" in metrics else set()
    lines += [line for signature in signatures for line in ("", f"sacreBLEU signature: `{signature}`.")]
    if manifest.doubt.threshold:
        threshold, examples = manifest.doubt.threshold, manifest.doubt.examples
        lines += ["", f"A confidence under {threshold} is called doubtful, as set on {examples:,} validation examples."]
    steps = [f"- {_plain(step[0].upper() + step[1:].replace('`', ''))}." for step in manifest.text.describe()]
    lines += ["", "## What is done to text around the model", "", *(steps or ["Nothing but tokenising."])]
    lines += [
        "",
        "## Agreement with PyTorch",
        "",
        f"Over {parity['predictions']:,} predictions on validation inputs, in shapes other than the traced ones, "
        f"ONNX Runtime's log-probabilities were within {parity['largest_difference']:.1e} of PyTorch's on the same "
        f"weights, in fp32. Rounding to {manifest.precision} moved a CPU's predictions by "
        f"{parity['rounding_nats']:.1e} nats (mean KL divergence).",
        "",
        "## Data, credit and terms",
        "",
        _plain(manifest.credit),
        "",
        _plain(manifest.holds),
    ]
    if manifest.doubt.common_words.source or manifest.doubt.common_words.target:
        lines[-1] += " The manifest holds the commonest words of the validation text."
    return "\n".join(lines) + "\n"


def _visible(text: str) -> str:
    """On one line, with each control character written as its escape. That is enough inside a block of code."""
    return "".join(one if one.isprintable() else one.encode("unicode_escape").decode() for one in text)


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", _visible(text))
