"""A larger model to train on from, grown from a trained one.

Its folder has a manifest, weights and a tokenizer, which is all that `seqdeck train --from` reads.
"""

import json
from dataclasses import replace
from pathlib import Path

from recipes.translator.grow import grow
from seqdeck.engine import models
from seqdeck.engine.config.families import EncoderDecoderConfig
from seqdeck.engine.data.sets import read_examples
from seqdeck.engine.storage import appearing
from seqdeck.engine.text import typography
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.text.truecasing import Truecaser
from seqdeck.engine.tokenizers import Subwords
from seqdeck.export.bundle.bundle import Bundle, checksum
from seqdeck.export.graphs import weights

SIZES = ("feed_forward=1024", "encoder_layers=6", "vocabulary=10000")
_NOT_FOR_CASES = ("spellings", "copies", "dictionary")  # whose words are cased oddly on purpose, or stand alone


def is_grown(model: str) -> bool:
    settings = Bundle.find(model).manifest.settings
    return settings.changed(SIZES) == settings


def write_base(sets: Path, model: str, out: Path) -> None:
    names = json.loads((sets / "weights.json").read_text(encoding="utf-8"))
    pairs = {Path(name).stem: [one[:2] for one in read_examples("translate", [sets / name]).examples] for name in names}
    every = [pair for part in pairs.values() for pair in part]
    # The altered sets would hide that the real ones call for these steps.
    processing = replace(
        Processing.for_pairs(every),
        fold=typography.ALL,
        source_language="de",
        target_language="en",
        split_sentences=True,
        truecase=True,
        keep_margins=True,
        protect_spans=True,
        check_copies=True,
        longest=Processing.longest,
        growth=Processing.growth,
    )
    truecaser = Truecaser.fit([source for name in pairs if name not in _NOT_FOR_CASES for source, _ in pairs[name]])
    small = Bundle.find(model)
    settings, small_tokenizer = small.manifest.settings.changed(SIZES), small.tokenizer()
    sides = zip(*(processing.pair(*pair, truecaser) for pair in every), strict=True)
    tokenizer = Subwords.fit(
        [text for side in sides for text in side], single_digits=True, joins=True, **settings.tokenizer
    )
    tokenizer.processing, tokenizer.truecaser = processing, truecaser
    state = weights.restore(small.folder, small.manifest.settings, small_tokenizer).state_dict()
    network = models.build(settings, tokenizer)
    assert isinstance(small_tokenizer, Subwords) and isinstance(settings.model, EncoderDecoderConfig)
    network.load_state_dict(grow(state, small_tokenizer, tokenizer, settings.model))
    with appearing(out) as folder:
        tokenizer.save(folder)
        weights.store(network, folder, "fp32")
        files = {path.name: checksum(path) for path in sorted(folder.iterdir())}
        replace(small.manifest, settings=settings, text=processing, precision="fp32", files=files).save(folder)
