"""Examples on which to see what fine-tuning did to the skill of its base."""

from pathlib import Path

from seqdeck.engine import data
from seqdeck.engine.data.examples import Example, sample, tagged
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import Model
from seqdeck.engine.training.mixing import Skill
from seqdeck.engine.training.prepared import validation_examples
from seqdeck.export.bundle.bundle import Bundle

_EXAMPLES = 200
_PASSAGES = 16
_GENERAL = Path(data.__file__).with_name("general.tsv")  # German and English, model-written, and never trained on


def skill_of(base: Bundle, model: Model) -> Skill | None:
    """A run's own validation examples. Other bases come without their data, and need no download for this."""
    task = base.task
    if run := Run.find(base.name):
        examples = sample(validation_examples(run.folder), _EXAMPLES)
        return Skill("the base's validation part", list(map(task.for_validation, examples)))
    if task.open_ended:
        written = task.answer(model, [""] * _PASSAGES, Options(temperature=1.0, seed=0))
        passages = [Example(answer.output) for answer in written if answer.output.strip()]
        return Skill("text that the base wrote", passages) if passages else None
    pairs = [line.split("\t") for line in _GENERAL.read_text(encoding="utf-8").splitlines()]
    if task.name == "reverse":
        words = {word for _, english in pairs for word in english.split()}
        return Skill("general words", [Example(word) for word in sorted(words)])
    if task.name == "tag":
        answers = task.answer(model, [english for _, english in pairs], Options())
        examples = [tagged(zip(answer.pieces, answer.tags, strict=True)) for answer in answers]
        return Skill("general English, against the base's own tags", examples)
    if model.tokenizer.processing.languages == ("de", "en"):
        return Skill("general sentences", [Example(german, english) for german, english in pairs])
    if model.tokenizer.processing.languages == ("en", "de"):
        return Skill("general sentences", [Example(english, german) for german, english in pairs])
    return None
