"""`make gpu-report`: the check, the GPU tests and both benchmarks on a real GPU, written into docs/gpu.md.

Each part has a share of the ten minutes. One that fails or runs out of time is a row of the table too.
"""

import json
import re
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import psutil

import seqdeck
from seqdeck.engine import hardware

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/gpu.md"
REPORT = re.compile(r"(<!-- made by `make gpu-report` -->\n).*?(<!-- end of the report -->)", re.DOTALL)
SECONDS = 590


def python(*words, seconds):
    """Whether it succeeded, and its output or else the last that it said."""
    command = [sys.executable, "-m", *words]
    print("$ python -m", *words, file=sys.stderr, flush=True)
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            out, err = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            for started in [*psutil.Process(process.pid).children(recursive=True), process]:
                started.kill()
            return False, f"not done in {seconds:.0f} s"
    return process.returncode == 0, out if out.strip() else err.strip().rpartition("\n")[2]


def check(seconds):
    passed, said = python("seqdeck", "doctor", "--check", "--device", "cuda", seconds=seconds)
    found = re.findall(r"^(passed|FAILED|skipped) +(.+?) +[\d.]+ s  (.*)", said, re.MULTILINE)
    return [(name, result, detail) for result, name, detail in found] or [("`doctor --check`", "FAILED", said)], passed


def tests(seconds):
    passed, said = python("pytest", "-q", "-m", "gpu", "-n", "auto", "--maxprocesses", "4", seconds=seconds)
    if not passed:
        print(said, file=sys.stderr)
    return [("`pytest -m gpu`", "passed" if passed else "FAILED", said.strip().rpartition("\n")[2])], passed


def benchmark(name, *words):
    def rows(seconds):
        passed, said = python(f"tests.benchmarks.{name}", "--json", *words, seconds=seconds)
        if not passed:
            return [(f"`{' '.join([name, *words])}`", "FAILED", said)], False
        line = "{ours:,.2f} {unit}; {against} takes {peer:,.2f}"
        found = json.loads(said.strip().rpartition("\n")[2])
        return [(f"`{one['name']}`", f"{one['ratio']:.2f}x", line.format(**one)) for one in found], True

    return rows


PARTS = [  # each with its share of the time that is left
    (check, 0.25),
    (tests, 0.45),
    (benchmark("training", "--graphs"), 0.55),
    (benchmark("inference", "--device", "cuda", "reversal"), 0.4),
    (benchmark("inference", "--device", "cuda", "translation", "continuation"), 1),
]


def main():
    if why := hardware.why_no_gpu(index := hardware.gpus_to_try("auto")[0]):
        sys.exit(f"The report is of a real GPU. {why}")
    gpu, end = hardware.visible_gpus()[index], time.monotonic() + SECONDS
    results = [part(share * (end - time.monotonic())) for part, share in PARTS]
    rows = [("what", "result", "detail"), ["---"] * 3, *(row for found, _ in results for row in found)]
    table = "".join(
        "| " + " | ".join(" ".join(cell.replace("|", "/").split()) for cell in row) + " |\n" for row in rows
    )
    where = f"{gpu.name}, driver {gpu.driver}, beside {hardware.processor()}"
    report = f"seqdeck {seqdeck.__version__} ran on a real GPU on {date.today()}: {where}.\n\n{table}"
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(REPORT.sub(lambda found: found[1] + report + found[2], page), encoding="utf-8")
    print(report)
    sys.exit(0 if all(passed for _, passed in results) else 1)


if __name__ == "__main__":
    main()
