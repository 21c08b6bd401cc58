"""Making a bundle from a run's best checkpoint."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from seqdeck import engine
from seqdeck.engine.data.corpora.words import WORDNET
from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.ragged import Encoded
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.models.base import Network
from seqdeck.engine.runs.events import Began
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.storage import appearing
from seqdeck.engine.tasks import TASKS, Model
from seqdeck.engine.tasks.calibration import THOROUGH, set_doubt
from seqdeck.engine.tokenizers import load_tokenizer
from seqdeck.engine.training.checkpoints import load_best
from seqdeck.engine.training.prepared import Prepared, validation_examples
from seqdeck.export.bundle.bundle import CARD, Manifest, checksum
from seqdeck.export.bundle.card import model_card
from seqdeck.export.bundle.overlap import run_id, seen_by_run
from seqdeck.export.graphs import parity, weights
from seqdeck.export.graphs.quantization import Ranges, calibrate, quantize
from seqdeck.export.graphs.trace import trace
from seqdeck.export.runtime.backend import open_backend
from seqdeck.export.runtime.graph import Device

_PARITY_EXAMPLES = 8
_ROUNDED = ("start", "step", "read", "label")
_OWN_DATA = "Trained on its maker's own files, whose terms apply."


def export_run(
    run: Run, out: Path, *, precision: str = "fp32", test: list[Example] | None = None, calibrated_on: int = THOROUGH
) -> Manifest:
    """`out` appears whole or not at all. The card gives the bundle's score on `test`, if there is one.

    The thresholds of doubt are set on at most `calibrated_on` validation examples.
    """
    spec, task = run.spec, TASKS[run.spec.task]
    if not run.best.exists():
        raise SeqdeckError(f"The run {run.name} has no checkpoint to export.")
    with appearing(out) as folder:
        tokenizer = load_tokenizer(run.folder)
        tokenizer.save(folder)
        network, best = load_best(run, tokenizer)
        valid = validation_examples(run.folder)
        model = Model(task, tokenizer, torch_backend(network), spec.settings)
        data = task.encode(tokenizer, valid[:_PARITY_EXAMPLES], spec.settings)
        ranges = (
            calibrate(network, Prepared.load(run.folder).rows) if precision == "int8" and not network.pretrained else {}
        )
        checked = write_graphs(network, model, data, folder, precision, ranges)

        if spec.corpus and (seen := seen_by_run(run)).public and seen.complete:
            seen.save(folder)
        scores = {"validation, in PyTorch": {"examples": len(valid), **best.metrics}}
        exported = replace(
            model, network=open_backend(folder, Device(threads=spec.threads, full_range=network.pretrained))
        )
        if test:
            scores |= _test_scores(exported, test, f"{spec.corpus} test")
        manifest = Manifest(
            task=spec.task,
            preset=spec.preset,
            settings=spec.settings,
            text=tokenizer.processing,
            holds=tokenizer.holds(),
            weights=sum(weight.numel() for weight in network.parameters()),
            precision=precision,
            files={path.name: checksum(path) for path in sorted(folder.iterdir())},
            step=best.step,
            seconds=best.seconds,
            command=spec.command,
            hardware=_hardware(run),
            versions={"seqdeck": engine.__version__, "torch": version("torch"), "onnx": version("onnx")},
            corpus=spec.corpus,
            credit=_credit(spec),
            scores=scores,
            parity=checked,
            run=run_id(run),
            doubt=set_doubt(exported, valid, calibrated_on),
        )
        manifest.save(folder)
        (folder / CARD).write_text(model_card(manifest), encoding="utf-8")
    return manifest


def write_graphs(
    network: Network, model: Model, data: Encoded, folder: Path, precision: str, ranges: Ranges
) -> dict[str, Any]:
    """Write the weights and the graphs, and return the results of their parity check on `data`."""
    if network.pretrained:
        from seqdeck.export.graphs import pretrained

        return pretrained.write_and_check(network, model.tokenizer, folder, precision)
    weights.store(network, folder, precision)
    graphs = trace(network, data.source.values.shape[1:])
    for graph in graphs.values():
        weights.link(graph, folder)
    for name in graphs.keys() & _ROUNDED:
        if ranges and (quantized := quantize(graphs[name], ranges)):
            graphs[f"{name}.int8"] = quantized
    for name, graph in graphs.items():
        (folder / f"{name}.onnx").write_bytes(graph.SerializeToString())

    try:
        exported = parity.predictions(open_backend(folder, Device(exact=True)), data)
        on_cpu = parity.predictions(open_backend(folder, Device()), data) if ranges else exported
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise SeqdeckError(f"The export failed: ONNX Runtime cannot run the graphs: {error}") from error
    stored = parity.predictions(torch_backend(weights.restore(folder, model.settings, model.tokenizer)), data)
    unquantized = stored if precision == "fp32" else parity.predictions(model.network, data)
    return parity.compare(onnx=exported, torch=stored, quantized=on_cpu, unquantized=unquantized, precision=precision)


def _credit(spec: Spec) -> str:
    own = TASKS[spec.task].corpus(spec.corpus).credit if spec.corpus else _OWN_DATA
    lexicon = WORDNET.credit if spec.settings.tokenizer.get("wordnet") and not spec.base else ""
    return " ".join(filter(None, dict.fromkeys([own, lexicon, spec.base_credit])))


def _hardware(run: Run) -> str:
    beginnings = (event for event in Run(run.name).read_on() if isinstance(event, Began))
    return "; then ".join(dict.fromkeys(f"{began.hardware}, {began.precision}" for began in beginnings))


def _test_scores(model: Model, test: list[Example], name: str) -> dict[str, dict[str, Any]]:
    report = model.task.score(model, test, Options())
    parts = {f"{name}: {part}": metrics for part, metrics in report.parts.items()}
    return {f"{what}, in ONNX Runtime": found for what, found in (parts or {name: report.summary}).items()}
