"""The model card: a bundle's manifest, for people."""

from engine.figures import duration, figure_name, show_figure
from engine.spec import split_commands
from export.bundle import Manifest


def model_card(manifest: Manifest) -> str:
    parity, settings = manifest.parity, manifest.settings
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    lines = [
        f"# seqdeck {manifest.task}: {manifest.preset}, on {manifest.corpus or 'private data'}",
        "",
        f"{manifest.weights:,} weights, stored as {manifest.precision}. "
        f"To use it: `seqdeck {manifest.task} --model THIS_FOLDER`.",
        "",
        "## Training",
        "",
        *(f"    {command}" for command in split_commands(manifest.command)),
        "",
        f"The best checkpoint, from step {manifest.step:,}, after {duration(manifest.seconds)} on {manifest.hardware}.",
        f"Made with {versions}.",
        "",
        f"Settings: {', '.join(f'{key}={value}' for key, value in settings.flat().items())}.",
        "",
        "## Scores",
        "",
        "| on | examples | figures |",
        "| --- | --- | --- |",
    ]
    signatures = set()
    for what, figures in manifest.scores.items():
        numbers = {name: value for name, value in figures.items() if isinstance(value, float)}
        shown = ", ".join(f"{figure_name(name)} {show_figure(name, value)}" for name, value in numbers.items())
        lines.append(f"| {what} | {figures['examples']:,} | {shown} |")
        signatures |= {figures["signature"]} if "signature" in figures else set()
    lines += [line for signature in signatures for line in ("", f"sacreBLEU signature: `{signature}`.")]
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
        manifest.credit,
    ]
    return "\n".join(lines) + "\n"
