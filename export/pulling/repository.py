"""Where a model's files come from: a repository on the Hugging Face hub, or a folder."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import huggingface_hub as hub
from huggingface_hub import errors
from tqdm import tqdm

from seqdeck.engine.errors import SeqdeckError
from seqdeck.export.bundle.pulled import HUB

_SMALL = re.compile(r"[\w.-]+\.(json|txt|model|spm|jinja|codes)")  # the config's and the tokenizer's files
_LARGEST_SMALL = 64 << 20  # bytes
_WEIGHTS = r"model(\.safetensors)?(-\d+-of-\d+)?\.safetensors", r"pytorch_model(-\d+-of-\d+)?\.bin"  # the safer first
_LICENCE = re.compile(r"\A---\n(?:(?!---).*\n)*?license: *(\S.*)")


@dataclass(frozen=True, kw_only=True)
class Repository:
    """`folder` has all the files but the weights, which `fetch_weights` adds."""

    folder: Path
    weights: list[str]
    licence: str
    name: str = ""  # on the hub
    commit: str = ""
    to_fetch: dict[str, int] = field(default_factory=dict)  # the weights that are not here yet, with their sizes

    @classmethod
    def open(cls, source: str) -> Self:
        if not source.startswith(HUB):
            return cls._of_folder(Path(source))
        name, _, revision = source.removeprefix(HUB).partition("@")
        with _explained(source):
            info = hub.HfApi().model_info(name, revision=revision or None, files_metadata=True)
            sizes = {file.rfilename: file.size for file in info.siblings or ()}
            weights = _weights_among(list(sizes), source)
            if "config.json" not in sizes:
                raise _no_config(source)
            small = [file for file, size in sizes.items() if _SMALL.fullmatch(file) and (size or 0) < _LARGEST_SMALL]
            paths = [hub.hf_hub_download(name, file, revision=info.sha) for file in small]
            folder = Path(paths[0]).parent
            to_fetch = {
                file: sizes[file] or hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=info.sha)).size or 0
                for file in weights
                if not (folder / file).exists()
            }
        licence = str(info.card_data.get("license") or "") if info.card_data else ""
        return cls(folder=folder, weights=weights, licence=licence, name=name, commit=info.sha or "", to_fetch=to_fetch)

    @classmethod
    def _of_folder(cls, folder: Path) -> Self:
        if not (folder / "config.json").is_file():
            raise _no_config(str(folder))
        card = folder / "README.md"
        licence = _LICENCE.match(card.read_text("utf-8", "replace")) if card.is_file() else None
        weights = _weights_among([path.name for path in folder.iterdir()], str(folder))
        return cls(folder=folder, weights=weights, licence=licence[1] if licence else "")

    def read(self, file: str) -> dict[str, Any]:
        """A JSON file, or nothing if there is none."""
        try:
            return dict(json.loads((self.folder / file).read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError) as error:
            raise SeqdeckError(f"The model's {file} is damaged: {error}") from error

    def fetch_weights(self, progress: Callable[[int, int], None]) -> None:
        """Into the hub's own cache. `progress` gets the bytes that have come, and the total."""
        total, done, lock = sum(self.to_fetch.values()), 0, threading.Lock()

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(disable=True)
                self.update(kwargs.get("initial", 0))

            def update(self, n: float = 1) -> None:
                nonlocal done
                with lock:
                    done += int(n)
                    progress(min(done, total), total)

        for file in self.to_fetch:
            with _explained(HUB + self.name):
                hub.hf_hub_download(self.name, file, revision=self.commit, tqdm_class=Bar)


def _no_config(source: str) -> SeqdeckError:
    return SeqdeckError(f"{source} is not a transformers model: it has no config.json.")


def _weights_among(files: list[str], source: str) -> list[str]:
    for pattern in _WEIGHTS:
        if found := [file for file in files if re.fullmatch(pattern, file)]:
            return found
    raise SeqdeckError(f"{source} has no weights for PyTorch: neither model.safetensors nor pytorch_model.bin.")


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        advice = "Accept its terms on its page at the hub, and log in with `hf auth login`"
        raise SeqdeckError(f"{source} is gated. {advice}.") from error
    except errors.RevisionNotFoundError as error:
        raise SeqdeckError(f"{source} names a revision that its repository does not have.") from error
    except errors.RepositoryNotFoundError as error:
        raise SeqdeckError(f"The hub has no {source}, or it is private. Check the spelling.") from error
    except errors.HFValidationError as error:
        raise SeqdeckError(f"{source} is not a name on the hub. Write hf:ORG/NAME or hf:ORG/NAME@REVISION.") from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        cause = "It may be missing, gated or private" if status in (401, 403, 404) else "Try again later"
        raise SeqdeckError(f"The hub did not give {source} (HTTP {status}). {cause}.") from error
    except SeqdeckError:
        raise
    except Exception as error:  # those of the network have no common base
        raise SeqdeckError(f"Cannot download {source}: {str(error).strip() or type(error).__name__}") from error
