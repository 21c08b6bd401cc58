"""A pull, from its first look at a repository to the manifest."""

import gc
import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import transformers
from huggingface_hub import constants

from seqdeck import engine
from seqdeck.engine import hardware, models
from seqdeck.engine.config.families import Seq2SeqConfig, TokenClassifierConfig
from seqdeck.engine.config.settings import Settings, Training
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.models.adapter import LOADING, Adapter
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.export.bundle.bundle import CARD, Manifest, checksum
from seqdeck.export.bundle.card import model_card
from seqdeck.export.bundle.pulled import HUB, PRETRAINED_PRESET, Origin, Wanted
from seqdeck.export.graphs import pretrained, weights
from seqdeck.export.pulling import tokenizers
from seqdeck.export.pulling.architecture import Architecture, search_defaults
from seqdeck.export.pulling.repository import Repository

Tell = Callable[[str, bool], None]  # what is being done, and whether that is worth keeping on the screen
_BYTES = {"fp32": 4, "fp16": 2, "int8": 1}
# Fine-tuning takes a quarter of the rate.
_TRAINING = Training(
    batch_tokens=1024,
    optimizer="adamw",
    learning_rate=2e-4,
    weight_decay=0.01,
    warmup=10,
    cooldown=0.9,
    valid_examples=100,
    mixing=1.0,
)


def convert(
    wanted: Wanted, folder: Path, tell: Tell, *, task: str = "", to_answer: bool = False, unless_commit: str = ""
) -> Manifest | None:
    """Fill an empty folder. All that can be refused without the weights is, before they are fetched.

    With a `task` the model must be for it, and `to_answer` it must need no fine-tuning first. Nothing is made
    if the repository is still at `unless_commit`.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    repository = Repository.open(wanted.source)
    if unless_commit and repository.commit == unless_commit:
        return None
    try:
        architecture = Architecture(repository.read("config.json"))
        _check_purpose(architecture, wanted, task, to_answer)
        generation = _generation(repository)
        tokenizer = tokenizers.convert(repository.folder, architecture, generation, wanted)
        _check_room(architecture, repository, wanted.precision, folder)
        licence = repository.licence or "not stated"
        tell(f"{wanted.source}: {architecture.name}, {architecture.size:,} parameters. Licence: {licence}.", True)
        if download := sum(repository.to_fetch.values()):
            tell(f"Its weights are a download of {download / 1e6:,.0f} MB.", True)
        repository.fetch_weights(lambda done, all: tell(f"Downloading {done / 1e6:,.0f} of {all / 1e6:,.0f} MB", False))
        tell("Exporting", False)
        tokenizer.save(folder)
        settings, checked = _export(repository, architecture, generation, tokenizer, folder, wanted.precision, tell)
    except SeqdeckError as error:
        raise type(error)(f"Cannot pull {wanted.source}. {error}") from error
    source = wanted.source if repository.name else Path(wanted.source).name  # a card travels, so it names no folder
    origin = Origin(replace(wanted, source=source), architecture.name, repository.commit, repository.licence)
    manifest = Manifest(
        task=architecture.kind.task,
        preset=PRETRAINED_PRESET,
        settings=settings,
        text=tokenizer.processing,
        holds=tokenizer.holds(),
        weights=architecture.size,
        precision=wanted.precision,
        files={path.name: checksum(path) for path in sorted(folder.iterdir())},
        step=0,
        seconds=0.0,
        command=origin.wanted.command,
        hardware=hardware.processor(),
        versions={"seqdeck": engine.__version__} | {name: version(name) for name in ("transformers", "torch", "onnx")},
        corpus=None,
        credit=f"The pretrained model {source.removeprefix(HUB)}, whose licence is {licence}.",
        scores={},
        parity=checked,
        origin=origin,
    )
    manifest.save(folder)
    (folder / CARD).write_text(model_card(manifest), encoding="utf-8")
    return manifest


def _check_purpose(architecture: Architecture, wanted: Wanted, task: str, to_answer: bool) -> None:
    if task and task != architecture.kind.task:
        raise UsageError(f"It is a model for `seqdeck {architecture.kind.task}`, not for {task}.")
    if to_answer and architecture.is_bare:
        raise UsageError(f"It is an encoder with no tags yet. Teach it some: seqdeck train tag --from {wanted.source}")


def _check_room(architecture: Architecture, repository: Repository, precision: str, folder: Path) -> None:
    needed, free = 2 * _BYTES["fp32"] * architecture.size, psutil.virtual_memory().available
    if needed > free:
        raise SeqdeckError(f"That takes about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free.")
    download, bundle = sum(repository.to_fetch.values()), _BYTES[precision] * architecture.size
    places = {folder: bundle}
    if download and (cache := Path(constants.HF_HUB_CACHE)).stat().st_dev != folder.stat().st_dev:
        places[cache] = download
    else:
        places[folder] += download
    for place, needed in places.items():
        if needed > (free := shutil.disk_usage(place).free):
            where = place.parent if place == folder else place
            raise SeqdeckError(f"That takes {needed / 1e9:,.1f} GB in {where}, and {free / 1e9:,.1f} GB are free.")


def _generation(repository: Repository) -> Any:
    """Older models keep their generation defaults in config.json."""
    stored = repository.read("generation_config.json") or repository.read("config.json")
    generation = transformers.GenerationConfig()
    vars(generation).update({name: stored[name] for name in vars(generation) if name in stored})
    return generation


def _export(
    repository: Repository,
    architecture: Architecture,
    generation: Any,
    tokenizer: Tokenizer,
    folder: Path,
    precision: str,
    tell: Tell,
) -> tuple[Settings, dict[str, Any]]:
    """The network is built as it will be from the bundle, and takes the original's weights without copying them."""
    original = _load(repository, architecture)
    settings = _settings(original, architecture, generation, tokenizer)
    network = models.build(settings, tokenizer).eval()
    assert isinstance(network, Adapter)
    loaded = original.state_dict()
    for name, weight in network.model.state_dict(keep_vars=True).items():
        weight.data = loaded[name]
    if architecture.is_bare:
        weights.store(network, folder, precision)
        return settings, {}
    rows = pretrained.sample_rows(network, tokenizer)
    rebuilt, network.model = network.model, original
    expected = pretrained.predictions(network, rows)
    network.model = rebuilt
    check = pretrained.write_graphs(network, rows, expected, folder, precision)
    del original, loaded, network, rebuilt, weight
    gc.collect()
    tell("Checking the export against transformers", False)
    return settings, check()


def _load(repository: Repository, architecture: Architecture) -> Any:
    try:
        original, report = architecture.auto_class.from_pretrained(
            repository.folder,
            config=architecture.config,
            generation_config=None,
            local_files_only=True,
            use_safetensors=repository.weights[0].endswith(".safetensors"),
            weights_only=True,
            output_loading_info=True,
            **LOADING,
        )
    except Exception as error:  # pickle, safetensors and transformers each have their own
        if "weights_only" in str(error):
            raise SeqdeckError("Its .bin file holds more than weights, and loading it could run code.") from error
        raise SeqdeckError(f"Its weights do not load: {' '.join(str(error).split())[:300]}") from error
    inner = f"{original.base_model_prefix}."
    if missing := [name for name in report["missing_keys"] if name.startswith(inner) or not architecture.is_bare]:
        raise SeqdeckError(f"Its files lack {len(missing):,} of its weights, such as {min(missing)}.")
    return original.eval()


def _settings(original: Any, architecture: Architecture, generation: Any, tokenizer: Tokenizer) -> Settings:
    first: dict[int, str] = {}
    names = {name: first.setdefault(id(weight), name) for name, weight in original.state_dict(keep_vars=True).items()}
    stored, search = json.loads(original.config.to_json_string(use_diff=False)), {}
    if architecture.kind is not TokenClassifierConfig:
        has_source = architecture.kind is Seq2SeqConfig
        search = search_defaults(generation, has_source=has_source, start=len(tokenizer.special.start))
    model = architecture.kind(
        width=original.get_input_embeddings().weight.shape[1],
        dropout=0.1,
        size=architecture.size,
        transformers={key: value for key, value in stored.items() if not key.startswith("_")},
        tied={alias: name for alias, name in names.items() if alias != name},
        search=search,
    )
    # A tagger answers in one pass, and a hundred sentences hold too few entities to choose a checkpoint by.
    training = replace(_TRAINING, valid_examples=500) if architecture.kind is TokenClassifierConfig else _TRAINING
    return Settings(model=model, tokens=tokenizer.kind, training=training)
