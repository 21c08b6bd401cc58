"""The models that are here."""

from contextlib import suppress
from dataclasses import dataclass

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle, model_names


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    name: str
    task: str
    kind: str  # shipped, pulled or trained
    parameters: int
    precision: str
    bytes: int
    about: str
    source: str | None  # what it was pulled from
    commit: str | None
    licence: str | None
    chat: bool  # whether it has a chat template
    folder: str


def listed_models() -> list[ModelInfo]:
    """All that open: the shipped ones, the pulled ones, and then the runs, the newest first."""
    found = []
    for name in model_names():
        with suppress(SeqdeckError, OSError):
            found.append(info_of(Bundle.find(name)))
    return found


def info_of(bundle: Bundle) -> ModelInfo:
    manifest, origin = bundle.manifest, bundle.manifest.origin
    kind = "shipped" if bundle.name in TASKS else "pulled" if origin else "trained"
    if origin:
        told = manifest.text.prefix.strip() or " to ".join(manifest.text.language_tokens)
        traits = ["chats" if manifest.text.chat_template else "", "" if manifest.parity else "to fine-tune", told]
        about = ", ".join(filter(None, [origin.wanted.source, *traits]))
    else:
        what = kind if kind == "shipped" else f"{manifest.preset}, step {manifest.step:,}"
        about = f"{what}, on {manifest.corpus or 'your data'}"
    return ModelInfo(
        name=bundle.name,
        task=manifest.task,
        kind=kind,
        parameters=manifest.weights,
        precision=manifest.precision,
        bytes=bundle.size,
        about=about,
        source=origin.wanted.source if origin else None,
        commit=(origin and origin.commit) or None,
        licence=(origin and origin.licence) or None,
        chat=bool(manifest.text.chat_template),
        folder=str(bundle.folder),
    )
