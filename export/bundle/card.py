"""The model card: a bundle's manifest, for people."""

import re

from seqdeck.engine.config.families import PretrainedConfig
from seqdeck.engine.runs.spec import split_commands
from seqdeck.engine.tasks.metrics.formatting import duration, format_metric, metric_label
from seqdeck.export.bundle.bundle import Manifest
from seqdeck.export.bundle.pulled import Origin

_MARKUP = re.compile(r"[\\`*\[\]<>|#~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is plain


def model_card(manifest: Manifest) -> str:
    if manifest.origin:
        return _pulled_card(manifest, manifest.origin)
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
    lines += [
        *_around_and_agreement(manifest),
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


def _pulled_card(manifest: Manifest, origin: Origin) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    search = (manifest.settings.model.search_defaults or {}).items()
    defaults = ", ".join(f"{name.replace('_', '-')} {value}" for name, value in search)
    use = f"seqdeck {manifest.task} --model" if manifest.parity else "seqdeck train tag --from"
    lines = [
        f"# seqdeck {manifest.task}: {_plain(origin.wanted.source)}",
        "",
        f"{_plain(origin.architecture)}, with {manifest.weights:,} parameters, stored as {manifest.precision}. "
        f"To use it: `{use} THIS_FOLDER`.",
        "",
        "## Source",
        "",
        f"    {_visible(manifest.command)}",
        "",
        f"Commit: {_plain(origin.commit or 'none, since it came from a folder')}.",
        f"Licence: {_plain(origin.licence or 'not stated')}.",
        f"Its own search defaults: {_plain(defaults or 'none')}.",
        f"Made with {_plain(versions)}.",
        *(_around_and_agreement(manifest) if manifest.parity else []),
    ]
    return "\n".join(lines) + "\n"


def _around_and_agreement(manifest: Manifest) -> list[str]:
    parity = manifest.parity
    steps = [f"- {_plain(step[0].upper() + step[1:].replace('`', ''))}." for step in manifest.text.describe()]
    is_pretrained = isinstance(manifest.settings.model, PretrainedConfig)
    inputs, reference = ("sample texts", "transformers'") if is_pretrained else ("validation inputs", "PyTorch's")
    return [
        "",
        "## What is done to text around the model",
        "",
        *(steps or ["Nothing but tokenising."]),
        "",
        "## Agreement with PyTorch",
        "",
        f"Over {parity['predictions']:,} predictions on {inputs}, in shapes other than the traced ones, "
        f"ONNX Runtime's log-probabilities were within {parity['largest_difference']:.1e} of {reference} on the same "
        f"weights, in fp32. Rounding to {manifest.precision} moved a CPU's predictions by "
        f"{parity['rounding_nats']:.1e} nats (mean KL divergence).",
    ]


def _visible(text: str) -> str:
    """On one line, with each control character written as its escape. That is enough inside a block of code."""
    return "".join(one if one.isprintable() else one.encode("unicode_escape").decode() for one in text)


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", _visible(text))
