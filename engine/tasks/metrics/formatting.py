"""How scores and times are written."""

from seqdeck.engine.runs.events import Change

_NAMES = {
    "f1": "entity F1",
    "wer": "WER",
    "cer": "CER",
    "bleu": "BLEU",
    "chrf": "chrF",
    "bits_per_char": "bits/char",
    "lowercase_bleu": "lower-cased BLEU",
}
_SHARES = ("exact_match", "accuracy", "unseen_accuracy", "f1", "precision", "recall", "wer", "cer")


def metric_label(name: str) -> str:
    return _NAMES.get(name, name.replace("_", " "))


def is_share(name: str) -> bool:
    return name in _SHARES


def format_metric(name: str, value: object) -> str:
    if not isinstance(value, float):
        return "none" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
    if is_share(name):
        return f"{value:.2%}"
    return f"{value:.3f}" if name == "bits_per_char" else f"{value:,.2f}" if value < 1e9 else f"{value:.2e}"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def format_change(change: Change) -> str:
    before, after = (format_metric(change.metric, value) for value in (change.before, change.after))
    return f"{metric_label(change.metric)} from {before} to {after} on {change.on}"
