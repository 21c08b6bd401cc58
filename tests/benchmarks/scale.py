"""Time and peak memory of each command as its job grows tenfold.

python -m tests.benchmarks.scale [GROUP...]
"""

import csv
import json
import random
import shutil
import subprocess
import sys
import textwrap
import time
import zipfile
from contextlib import suppress
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

import psutil

from seqdeck.engine.storage import home
from seqdeck.engine.tasks import TASKS
from tests.benchmarks.race import scratch
from tests.benchmarks.responsiveness import make_runs
from tests.support.commands import SEQDECK

CORPORA = {"reverse": "wordnet", "translate": "multi30k", "continue": "arxiv", "tag": "brown"}
READ = "import sys; from seqdeck.engine.data.sets import read_examples; read_examples(sys.argv[1], sys.argv[2:])"


@cache
def _examples(task):
    found = TASKS[task].corpus(CORPORA[task]).load().train
    return random.Random(0).sample(found, len(found))


def examples(task, count):
    return list(islice(cycle(_examples(task)), count))


def pairs(count):
    """A number makes each of them new."""
    found = enumerate(examples("translate", count))
    return [tuple(f"{number} {' '.join(side.split())}" for side in pair[:2]) for number, pair in found]


def written(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def measured(*words, stdin="/dev/null"):
    """The seconds of a command, and the most memory that it and its children held at once."""
    began, peak = time.perf_counter(), 0
    with Path(stdin).open("rb") as source:
        process = psutil.Popen(
            list(map(str, words)), stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            time.sleep(0.02)
    assert process.returncode == 0, words
    return time.perf_counter() - began, peak


seqdeck = partial(measured, SEQDECK)


def row(name, size, unit, job):
    (small, small_peak), (large, large_peak) = job(size), job(10 * size)
    peaks = f"{small_peak / 1e6:,.0f} MB | {large_peak / 1e6:,.0f} MB"
    print(f"| {name} | {size:,} {unit} | {small:.1f} s | {large:.1f} s | {peaks} |", flush=True)


def pipes():
    def piped(task, count):
        lines = written("in.txt", (TASKS[task].question(example)[0] for example in examples(task, count)))
        return seqdeck(task, *["--max-tokens=8"] * (task == "continue"), stdin=lines)

    for task, size in {"reverse": 10_000, "translate": 2000, "continue": 2000, "tag": 10_000}.items():
        row(f"`{task}`, from a pipe", size, "lines", partial(piped, task))
    row("the REPL, from a pipe", 100, "turns", lambda n: seqdeck("repl", stdin=written("in.txt", map(str, range(n)))))


def documents():
    def cue(number, text):
        minute, second = divmod(number, 60)
        return (
            f"{number}\n00:{minute:02}:{second:02},000 --> 00:{minute:02}:{second:02},900\n{textwrap.fill(text, 40)}\n"
        )

    forms = {
        "text": lambda number, text: textwrap.fill(text, 50) + "\n" * (number % 4 == 0),
        "markdown": lambda number, text: ("## {}\n", "- {} `ls`\n", "**{}**\n", "> [{}](a.html)\n")[number % 4].format(
            text
        ),
        "srt": cue,
    }

    def translated(form, count):
        lines = (forms[form](number, one.source) for number, one in enumerate(examples("translate", count), 1))
        return seqdeck("translate", "--format", form, "--input", written("in.txt", lines))

    for form in forms:
        row(f"`translate --format {form}`", 300, "sentences", partial(translated, form))


def table(suffix, count):
    path, rows = Path(f"pairs.{suffix}"), [("de", "en"), *pairs(count)]
    if suffix == "csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    elif suffix == "jsonl":
        written(path, (json.dumps({"source": german, "target": english}) for german, english in rows[1:]))
    elif suffix == "parquet":
        import pyarrow as pa
        from pyarrow import parquet

        parquet.write_table(pa.table(list(zip(*rows[1:], strict=True)), ["source", "target"]), path)
    elif suffix == "xlsx":
        import openpyxl

        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        for one in rows:
            sheet.append(one)
        book.save(path)
    elif suffix == "tmx":
        unit = '<tu><tuv xml:lang="de"><seg>{}</seg></tuv><tuv xml:lang="en"><seg>{}</seg></tuv></tu>'
        units = (unit.format(*map(escape, one)) for one in rows[1:])
        written(path, ['<tmx version="1.4"><header srclang="de"/><body>', *units, "</body></tmx>"])
    elif suffix == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(table("tsv", count))
    else:
        written(path, map("\t".join, rows))
    return path


def treebank(suffix, count):
    line = "{1}\t{2}\n" if suffix == "conll" else "{0}\t{1}\t_\t{2}\t_\t_\t_\t_\t_\t_\n"
    sentences = (zip(one.source.split(" "), one.target.split(" "), strict=True) for one in examples("tag", count))
    blocks = ("".join(line.format(number, *word) for number, word in enumerate(words, 1)) for words in sentences)
    return written(f"tagged.{suffix}", blocks)


def formats():
    def reading(task, make, suffix, count):
        return measured(sys.executable, "-c", READ, task, make(suffix, count))

    for suffix in ("tsv", "csv", "jsonl", "parquet", "xlsx", "tmx", "zip"):
        row(f"reading {suffix}", 10_000, "pairs", partial(reading, "translate", table, suffix))
    for suffix in ("conll", "conllu"):
        row(f"reading {suffix}", 5000, "sentences", partial(reading, "tag", treebank, suffix))


def probes():
    def probed(view, count):
        words = " ".join(one.source for one in examples("continue", 3)).split()[:count]
        return seqdeck("probe", *view.split(), "continue", " ".join(words))

    for view in ("tokens", "probs", "attention", "neighbours", "lens", "why", "why --method=gradient", "heads"):
        row(f"`probe {view}`", 10, "words", partial(probed, view))


def scoring():
    def scored(models, count):
        return seqdeck("eval", *models, "--data", table("tsv", count))

    shutil.copytree(Path(__file__).parents[2] / "export" / "pretrained" / "translate", "copy")
    row("`eval`", 500, "pairs", partial(scored, ["translate"]))
    row("`eval` of two models", 500, "pairs", partial(scored, ["translate", "./copy"]))


def training():
    def trained(count):
        """One epoch of the tiny preset, so that the data's share of the cost shows."""
        words = ["--preset=tiny", "--epochs=1", "--set=batch_tokens=4000", f"--name=on-{count}"]
        return seqdeck("train", "translate", "--data", table("tsv", count), *words)

    def swept(count):
        return seqdeck("sweep", "reverse", "--preset=tiny", f"--seeds={count}", f"--name=of-{count}")

    def listed(count):
        shutil.rmtree(home() / "runs", ignore_errors=True)
        make_runs(count, 50)
        return seqdeck("runs")

    row("`train`, one epoch of `tiny`", 20_000, "pairs", trained)
    row("`sweep` of `tiny`", 2, "runs", swept)
    row("`runs`", 50, "runs", listed)


GROUPS = {job.__name__: job for job in (pipes, documents, formats, probes, scoring, training)}


def main():
    with scratch():
        print("| job | size | time | at ten times | peak memory | at ten times |\n" + "| --- " * 6 + "|")
        for name in sys.argv[1:] or GROUPS:
            GROUPS[name]()


if __name__ == "__main__":
    main()
