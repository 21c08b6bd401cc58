"""German for English text that has none, written by a public model (Sennrich et al. 2016).

Its mistakes do little harm, since they are on the side that our model reads, and not on the side that it writes.
"""

import gzip
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from engine.data.download import Progress
from engine.data.examples import Example
from engine.data.ragged import batches_by_length
from engine.errors import SeqdeckError
from engine.storage import home, write_bytes
from engine.training.device import Device

MODEL = "google-t5/t5-small"
_ASK = "translate English to German: "
_BATCH_CHARACTERS = {"cpu": 10_000, "cuda": 400_000}


def back_translated(english: Sequence[str], device: Device, progress: Progress) -> list[Example]:
    """The German is kept between runs, since it takes a CPU long to write."""
    kept = home() / "cache" / "back-translation.json.gz"
    german: dict[str, str] = json.loads(gzip.decompress(kept.read_bytes())) if kept.exists() else {}
    if new := [text for text in english if text not in german]:
        for done, (text, translation) in enumerate(_translate(new, device), 1):
            german[text] = translation
            if done % 2000 == 0:
                progress(done / len(new))
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(kept, gzip.compress(json.dumps(german).encode(), 3))
    return [Example(german[text], text) for text in english if _is_plausible(german[text], text)]


def _translate(english: list[str], device: Device) -> Iterator[tuple[str, str]]:
    tokenizer, model = _load(device)
    for rows in batches_by_length(np.fromiter(map(len, english), int), tokens=_BATCH_CHARACTERS[device.torch.type]):
        texts = [english[row] for row in rows]
        asked = tokenizer([_ASK + text for text in texts], padding=True, return_tensors="pt").to(device.torch)
        written = model.generate(**asked, max_new_tokens=int(1.3 * asked.input_ids.shape[1]), num_beams=1).cpu()
        whole = (written == tokenizer.eos_token_id).any(1) & (written != tokenizer.unk_token_id).all(1)
        german = tokenizer.batch_decode(written.tolist(), skip_special_tokens=True)
        yield from zip(texts, map(str.__mul__, german, whole.tolist()), strict=True)


def _load(device: Device) -> tuple[Any, Any]:
    try:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        dtype = torch.bfloat16 if device.bf16 else torch.float32
        model = AutoModelForSeq2SeqLM.from_pretrained(MODEL, dtype=dtype, use_safetensors=True, trust_remote_code=False)
        return AutoTokenizer.from_pretrained(MODEL, trust_remote_code=False), model.to(device.torch)
    except ImportError as error:
        raise SeqdeckError("This corpus is back-translated, which needs `pip install transformers`.") from error
    except OSError as error:
        raise SeqdeckError(f"Cannot fetch {MODEL} from Hugging Face, to back-translate this corpus.") from error


def _is_plausible(german: str, english: str) -> bool:
    """Not cut short, not running in circles, and not left in English."""
    words = german.split()
    copied = sum(word in english.split() for word in words if word.islower() and len(word) > 2)
    return 0.8 < len(german) / len(english) < 1.8 and 3 * len(set(words)) > 2 * len(words) and 5 * copied <= len(words)
