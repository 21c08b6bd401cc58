"""A few examples for each task, few enough to be learnt by heart."""

from pathlib import Path

PAIRS = [
    ("Ein Hund rennt.", "A dog runs."),
    ("Eine Frau liest ein Buch.", "A woman reads a book."),
    ("Zwei Bären schlafen.", "Two bears sleep."),
    ("Ein Mann kocht Suppe für Kinder.", "A man cooks soup for children."),
    ("Kinder spielen.", "Children play."),
]
LINES = {
    "reverse": ["cat", "house", "Bär", "a", "stressed"],
    "translate": ["\t".join(pair) for pair in PAIRS],
    "continue": ["Bears sleep in winter.", "Dogs run home.", "Old men cook soup.", "Kids play.", "We read a book."],
    "tag": [
        "The/DET dog/NOUN runs/VERB ./.",
        "A/DET woman/NOUN reads/VERB a/DET long/ADJ book/NOUN ./.",
        "Bears/NOUN sleep/VERB ./.",
        "The/DET old/ADJ man/NOUN cooks/VERB soup/NOUN ./.",
        "Run/VERB",
    ],
}


def toy_file(task, folder="."):
    path = Path(folder, f"{task}.txt").absolute()
    path.write_text("".join(f"{line}\n" for line in LINES[task]), encoding="utf-8")
    return str(path)
