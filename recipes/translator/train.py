"""`python -m recipes.translator.train SETS MODEL RUN MINUTES`: trains on from MODEL on one thread, detached."""

import json
import subprocess
import sys
from pathlib import Path

SETTINGS = {
    "batch_tokens": 5000,
    "learning_rate": 0.002,
    "momentum": 0.95,
    "weight_decay": 0.1,
    "warmup": 60,
    "cooldown": 0.7,
    "dropout": 0,  # two hours are two epochs
    "plain_epochs": 0,
    "splitting": 0.02,
    "averaging": 0.03,
    "validations": 6,
    "valid_examples": 2000,
}


def arguments(sets: Path, model: str, run: str, minutes: str) -> list[str]:
    weights = json.loads((sets / "weights.json").read_text(encoding="utf-8"))
    words = ["train", "translate", "--from", model, "--name", run, "--minutes", minutes, "--threads", "1", "--detach"]
    for name in weights:
        words += ["--data", str(sets / name)]
    words += ["--weights", *map(str, weights.values()), "--valid", str(sets / "valid.tsv")]
    return words + [f"--set={key}={value}" for key, value in SETTINGS.items()]


if __name__ == "__main__":
    subprocess.run([sys.executable, "-m", "seqdeck", *arguments(Path(sys.argv[1]), *sys.argv[2:])], check=True)
