"""The commands that look into the last answer. Each asks the model that gave it."""

from dataclasses import replace

from rich.console import Group, RenderableType

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import MOST_POSITIONS, distributions
from seqdeck.engine.probing.figures import Selection
from seqdeck.engine.probing.steering import scored, steered
from seqdeck.engine.probing.tree import beam_tree
from seqdeck.engine.probing.views import probs_along
from seqdeck.engine.runs import pins
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.inspecting import question_on
from seqdeck.tui.chat.models import shown
from seqdeck.tui.chat.replies import Replies, Show
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import remarks
from seqdeck.tui.views.comparison import comparison
from seqdeck.tui.views.probabilities import likelihood, probabilities
from seqdeck.tui.views.tree import beams
from seqdeck.workflows.pull import finding

_MOST_SENTENCES = 5  # of a translation that get a picture each
_SEARCHES = (
    Options(temperature=0),
    Options(beam=5),
    Options(temperature=1.0),
    Options(temperature=1.0, top_k=40),
    Options(temperature=1.0, top_p=0.9),
)
_OPEN_ENDED_TOKENS = 24


def _parts(turn: Turn) -> range:
    return range(min(_MOST_SENTENCES, len(turn.answer.trace.parts)) if turn.answer.trace else 1)


def show_probs(conversation: Conversation, _: str) -> Replies:
    turn = conversation.last
    found = distributions(turn.loaded.model, turn.answer)
    if len(found) < MOST_POSITIONS and any(one.forced != "prompt" for one in found):
        conversation.last_view = probs_along(question_on(turn, "probs"), found), Selection()
    hint = f"The first {MOST_POSITIONS:,} positions. " * (len(found) == MOST_POSITIONS)
    hint += "/steer N TOKEN puts another token at position N." * turn.task.searches
    yield Show(Group(probabilities(found), *[text(hint, "dim")] * bool(hint)))


def beams_of(turn: Turn, options: Options, part: int) -> RenderableType:
    return beams(*beam_tree(turn.loaded.model, turn.answer, options, part))


def show_beams(conversation: Conversation, _: str) -> Replies:
    for part in _parts(conversation.last):
        yield Show(beams_of(conversation.last, conversation.options, part))


def steer(conversation: Conversation, argument: str) -> Replies:
    number, _, token = argument.strip().partition(" ")
    if not (number.isdecimal() and len(number) < 9 and token):
        raise UsageError("Write /steer N TOKEN, with N as /probs counts. The token <end> ends the answer.")
    yield from steer_to(conversation, int(number), token)


def steer_to(conversation: Conversation, number: int, token: str | int) -> Replies:
    turn = conversation.last
    how = f"steered at {number}" + (", with heads taken out" if turn.probed.whole else "")
    yield from conversation.follow(turn, steered(turn.loaded.model, turn.answer, number, token), how)


def score(conversation: Conversation, own: str) -> Replies:
    turn = conversation.last
    if not own.strip():
        raise UsageError("Write /score and then your own answer to the last input.")
    if refused := turn.task.refusal(own):
        raise UsageError(refused.notes[0])
    yours, its = scored(turn.loaded.model, turn.answer, own), distributions(turn.loaded.model, turn.answer)
    whose = "The steered answer" if any(distribution.forced == "steered" for distribution in its) else "The model's"
    yield Show(Group(likelihood("Yours", yours), "", likelihood(whose, its)))


def searches_compared(turn: Turn) -> RenderableType:
    if not turn.task.searches:
        raise UsageError("A tagger has no search to compare. Name models, as in /compare tag MY-RUN.")
    most = turn.options.max_tokens or (_OPEN_ENDED_TOKENS if turn.task.open_ended else None)
    answers = []
    for search in _SEARCHES:
        options = replace(search, seed=turn.options.seed or 0, max_tokens=most)
        options = replace(options, split=turn.options.split, history=turn.options.history)
        name = remarks.search(turn.task, search).removeprefix("temperature 1.0, ")
        answers.append((name, turn.task.answer(turn.loaded.model, [turn.answer.input], options)[0].output))
    return comparison(answers)


def compare(conversation: Conversation, argument: str) -> Replies:
    turn = conversation.last
    yield Show(text("Comparing…", "dim"), draft=True)
    if not argument.split():
        yield Show(searches_compared(turn))
        return
    bundles = []
    for name in argument.split():
        bundles.append((yield from shown(finding(name, task=turn.task.name))))
    answers = []
    for bundle in [turn.loaded.bundle] * (len(bundles) == 1) + bundles:
        if bundle.task is not turn.task:
            raise UsageError(
                f"{bundle.name} is a model for {bundle.task.name}, and the last input was for {turn.task.name}."
            )
        model = (turn.loaded if bundle == turn.loaded.bundle else conversation.load(bundle)).model
        answers.append(
            (remarks.checkpoint(bundle), turn.task.answer(model, [turn.answer.input], turn.options)[0].output)
        )
    yield Show(comparison(answers))


def pin(conversation: Conversation, argument: str) -> Replies:
    if argument.strip() not in ("", "clear"):
        raise UsageError("/pin keeps the last input, and /pin clear removes the task's pins.")
    if argument.strip():
        pins.write(conversation.task.name, [])
        yield Show(text(f"There are no pins for {conversation.task.name} now.", "dim"))
        return
    task, typed = conversation.last.task.name, conversation.last.answer.input
    if len(typed) > pins.LONGEST:
        raise UsageError(f"A pin holds up to {pins.LONGEST} characters.")
    pins.write(task, list(dict.fromkeys([*pins.read(task), typed])))
    listed = (text(f"  {one}") for one in pins.read(task))
    yield Show(Group(text(f"Pinned. Every {task} run answers these at each validation:", "dim"), *listed))
