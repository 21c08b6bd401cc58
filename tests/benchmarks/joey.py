"""JoeyNMT with the shape and the vocabulary of the default translator.

It needs an environment of its own: `pip install torch joeynmt==2.3.0 importlib_metadata sentencepiece==0.2.0`.
"""

import json
import re
import subprocess
import time
from dataclasses import asdict
from pathlib import Path

from seqdeck.engine.tasks import TASKS


def _config(folder):
    task = TASKS["translate"]
    settings, splits = task.preset("default").settings, task.corpus("multi30k").load()
    for name, pairs in (("train", splits.train), ("dev", splits.valid)):
        for side, language in enumerate(("de", "en")):
            (folder / f"{name}.{language}").write_text("".join(f"{pair[side]}\n" for pair in pairs), encoding="utf-8")
    tokenizer = task.fit_tokenizer(splits.train, settings)
    tokenizer.save(folder)
    pieces = tokenizer._processor.id_to_piece(list(range(4, tokenizer.sizes[0])))
    (folder / "vocabulary").write_text("\n".join(pieces), encoding="utf-8")
    side = {"level": "bpe", "voc_file": "vocabulary", "tokenizer_cfg": {"model_file": "sentencepiece.model"}}
    shape = asdict(settings.model)
    stack = {"type": "transformer", "num_heads": shape["heads"], "hidden_size": shape["width"], "layer_norm": "pre"}
    stack |= {"ff_size": shape["feed_forward"], "dropout": 0.1}
    stack |= {"embeddings": {"embedding_dim": shape["width"], "scale": True}}
    return {
        "name": "peer",
        "joeynmt_version": "2.3.0",
        "model_dir": "model",
        "use_cuda": False,
        "data": {"train": "train", "dev": "dev", "dataset_type": "plain"}
        | {"src": side | {"lang": "de"}, "trg": side | {"lang": "en"}},
        "testing": {"beam_size": 1, "batch_size": 2000, "batch_type": "token", "max_output_length": 50}
        | {"eval_metrics": ["bleu"]},
        "training": {"optimizer": "adamw", "adam_betas": [0.9, 0.98], "learning_rate": 0.002, "epochs": 100}
        | {"scheduling": "warmupinversesquareroot", "learning_rate_warmup": 400, "normalization": "tokens"}
        | {"label_smoothing": 0.1, "batch_size": 2000, "batch_type": "token", "early_stopping_metric": "bleu"}
        | {"validation_freq": 300, "logging_freq": 100},
        "model": {"initializer": "xavier_uniform", "embed_initializer": "xavier_uniform"}
        | {"tied_embeddings": True, "tied_softmax": True}
        | {name: stack | {"num_layers": shape[f"{name}_layers"]} for name in ("encoder", "decoder")},
    }


def seconds_to(bleu, python):
    """Until its own validation first shows that score; and the score."""
    (folder := Path("joey").absolute()).mkdir()
    (folder / "config.yaml").write_text(json.dumps(_config(folder)))
    command, began, log = [python, "-m", "joeynmt", "train", "config.yaml", "--skip-test"], time.monotonic(), []
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            log.append(line)
            if (found := re.search(r"Evaluation result.*bleu: +([\d.]+)", line)) and float(found[1]) >= bleu:
                process.kill()
                return time.monotonic() - began, float(found[1])
    raise SystemExit("".join(log[-20:]))
