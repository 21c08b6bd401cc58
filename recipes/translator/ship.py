"""A run as the bundle that ships. seqdeck takes its files for private data, so the credit is added here."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from seqdeck.engine.data.corpora.parallel import MIXED
from seqdeck.engine.runs.run import Run
from seqdeck.export.bundle.bundle import CARD, checksum
from seqdeck.export.bundle.card import model_card
from seqdeck.export.bundle.overlap import SEEN, Seen, seen_by_run, seen_in
from seqdeck.export.graphs.exporting import export_run

CREDIT = (
    f"{MIXED.credit} The WMT test sets of 2021, 2023 and 2024, News Commentary (Project Syndicate) and samples of WMT "
    "training data (Fadaee et al. 2018; Guerreiro et al. 2023): free for research. Europarl (Koehn 2005): no known "
    "restrictions. TED talks (TED and its volunteer translators; Cettolo et al. 2012; Qi et al. 2018): CC BY-NC-ND. "
    "A sample of OPUS-100 (Zhang et al. 2020) and MuCoW (Raganato et al. 2019): mixed terms. OpenSubtitles "
    "(opensubtitles.org), QED and JRC-Acquis, from OPUS (Tiedemann 2012): for research only. Wikipedia, from MLQE-PE "
    "(Fomicheva et al. 2022) and MT-GenEval (Currey et al. 2022): CC BY-SA. LibreOffice's help (The Document "
    "Foundation and its translators): MPL-2.0. The Ding dictionary (Frank Richter, TU Chemnitz): GPL-2.0-or-later. "
    "Pairs altered from those, or generated from model-written frames, with Faker (MIT), num2words (LGPL-2.1) and "
    "wordfreq (Robyn Speer; data CC BY-SA 4.0). These terms are as commonly stated."
)


def ship(name: str, data: Path, out: Path, command: str) -> None:
    run, mixed = Run.open(name), MIXED.read(data)
    manifest = export_run(run, out, precision="int8", test=mixed.test)
    # The sets hold mixed's sentences as they were cleaned, and users score them as they were published.
    Seen(np.union1d(seen_by_run(run).hashes, seen_in(mixed.train).hashes)).save(out)
    manifest = replace(
        manifest,
        command=command,
        corpus=MIXED.name,
        credit=CREDIT,
        files=manifest.files | {SEEN: checksum(out / SEEN)},
        scores={what.replace("None", MIXED.name): scores for what, scores in manifest.scores.items()},
        run="",
    )
    manifest.save(out)
    (out / CARD).write_text(model_card(manifest), encoding="utf-8")
