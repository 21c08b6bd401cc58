"""What the default preset becomes on a user's data, and in a short run. Any other preset is left as it is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from seqdeck.engine import hardware
from seqdeck.engine.config.families import DecoderOnlyConfig, EncoderDecoderConfig
from seqdeck.engine.config.settings import Budget, Settings, SubwordTraining, Training
from seqdeck.engine.data.examples import Example, sample
from seqdeck.engine.data.formats.archives import paths_in
from seqdeck.engine.data.sets import holds_running_text, read_sets
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.text.languages import word_count
from seqdeck.engine.text.sentences import is_ended
from seqdeck.engine.tokenizers.symbols import Side, Symbols, sides_of

_LARGE = 16 << 20  # bytes; more data would delay the start, and is what the presets are made for
_SMALL_TEXT = 3_000_000  # characters
_FEW_PAIRS = 5000
_MINUTES = 9  # with the export, under ten
_SHORT = 3  # minutes of a core with bf16, in which a smaller translator learns more
_WITHOUT_BF16 = 0.55  # of such a core's speed


def fitted(spec: Spec) -> Spec:
    """With `chosen` saying what was changed, and why. Whatever the user set stays."""
    try:
        return _to_time(_to_examples(_to_layout(spec)) if spec.data else spec)
    except (SeqdeckError, OSError):
        return spec  # the run itself says what is wrong with its data


def _to_layout(spec: Spec) -> Spec:
    if spec.task != "continue" or spec.layout or not holds_running_text(spec.data, spec.columns, spec.encoding):
        return spec
    why = "This is running text, so its line breaks and indentation are learnt. --format lines reads a passage a line."
    return replace(spec, layout="text", chosen=[why])


def _to_examples(spec: Spec) -> Spec:
    size = sum(path.stat().st_size for files in spec.data for file in files for path in paths_in(Path(file)))
    if spec.preset != "default" or size > _LARGE or not (spec.task == "translate" or spec.layout == "text"):
        return spec
    sets = read_sets(spec.task, spec.data, spec.columns, spec.encoding, spec.layout)
    examples = [example for one in sets for example in one.examples]
    if spec.base:
        return _for_fine_tuning(spec, examples)
    return _for_running_text(spec, examples) if spec.task == "continue" else _for_words(spec, examples)


def _to_time(spec: Spec) -> Spec:
    if spec.task != "translate" or spec.preset != "default" or spec.base or spec.family or spec.chosen:
        return spec
    if not spec.budget.minutes or len(spec.budget.limits) > 1:
        return spec
    cores = spec.threads or hardware.cores()
    work = spec.budget.minutes * cores * (1 if hardware.has_bf16() else _WITHOUT_BF16)
    if work > _SHORT or (spec.device != "cpu" and hardware.offers_a_gpu()):
        return spec
    quick = ["width=128", "feed_forward=384", "learning_rate=0.009", "weight_decay=0.15", "warmup=30", "cooldown=0.8"]
    settings = spec.settings.changed([*quick, "plain_epochs=4", "validations=2"])
    return _with(spec, settings, spec.budget, f"In {spec.budget} on this CPU, a smaller model learns more")


def _with(spec: Spec, settings: Settings, budget: Budget, why: str) -> Spec:
    """`why` is followed by the values that were chosen."""
    settings, before = settings.changed(spec.changes), spec.settings.flat()
    chosen = [f"{key}={value}" for key, value in settings.flat().items() if before.get(key) != value]
    if spec.budget == TASKS[spec.task].preset("default").budget:
        spec = replace(spec, budget=budget)
        chosen.append(str(budget))
    note = f"{why}. Chose {', '.join(chosen)}." if chosen else f"{why}."
    return replace(spec, settings=settings, chosen=[*spec.chosen, note])


def _is_word_sized(side: Side, texts: Sequence[str]) -> bool:
    if side.spaced:
        return median(len(text.split()) for text in texts) <= 40
    are_sentences = 2 * sum(map(is_ended, texts)) > len(texts)
    return not are_sentences and median(map(word_count, texts)) <= 4 and median(map(len, texts)) <= 60


def _for_words(spec: Spec, examples: list[Example]) -> Spec:
    few = sample(examples, 2 * _FEW_PAIRS)
    sources, targets = [one.source for one in few], [one.target for one in few]
    source, target = sides_of(sources, targets)
    wants_subwords = any(change.partition("=")[0].strip() in ("vocabulary", "splitting") for change in spec.changes)
    if wants_subwords or not (_is_word_sized(source, sources) and _is_word_sized(target, targets)):
        return spec
    model, is_small = spec.settings.model, len(examples) < _FEW_PAIRS
    if isinstance(model, EncoderDecoderConfig):
        dropout = 0.25 if is_small else 0.2 if len(examples) < 10 * _FEW_PAIRS else 0.1
        model = replace(model, width=128, feed_forward=256, dropout=dropout)
    training = Training(
        batch_tokens=1200,
        momentum=0.9,
        weight_decay=0.25,
        label_smoothing=0.1,
        plain_epochs=1,
        averaging=0.1,
        validations=4,
        valid_examples=1000,
    )
    steps = 4000 if is_small else max(6000, len(examples) // 5)
    spec = replace(spec, metric=spec.metric or "exact_match")
    why = (
        f"These {len(examples):,} pairs are about a word a side, so a token is a {source} in a source, and a "
        f"{target} in a target, and {spec.metric} picks the checkpoint"
    )
    settings = Settings(model=model, tokens=Symbols.kind, training=training)
    return _with(spec, settings, Budget(minutes=_MINUTES, steps=steps, epochs=300), why)


def _for_running_text(spec: Spec, examples: list[Example]) -> Spec:
    text, settings = "".join(one.source for one in examples), spec.settings
    if len(text) > _SMALL_TEXT:
        return spec
    if isinstance(settings.model, DecoderOnlyConfig):
        settings = replace(settings, model=replace(settings.model, width=128, feed_forward=384, dropout=0.15))
    settings = replace(
        settings,
        tokenizer={"vocabulary": len(set(text)) + 460},  # with the marks and the bytes, that leaves 200 merges
        training=replace(settings.training, weight_decay=0.4, plain_epochs=1, averaging=0.1),
    )
    why = f"A large model would learn these {len(text):,} characters by heart"
    return _with(spec, settings, Budget(minutes=_MINUTES, epochs=20), why)


def _for_fine_tuning(spec: Spec, examples: list[Example]) -> Spec:
    """Steps that go on after a few pairs are learnt only make a translator forget."""
    if not isinstance(spec.settings.training, SubwordTraining) or len(examples) >= _FEW_PAIRS:
        return spec
    gentle = replace(spec.settings.training, learning_rate=3e-4, weight_decay=0.0, label_smoothing=0.0)
    budget = Budget(minutes=5, epochs=min(60, max(10, 4500 // len(examples))))
    why = f"With only {len(examples):,} pairs, small steps keep the base's skill"
    return _with(spec, replace(spec.settings, training=gentle), budget, why)
