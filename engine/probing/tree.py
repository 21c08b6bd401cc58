"""A beam search as a tree."""

from dataclasses import dataclass, field, replace

from seqdeck.engine.decoding.beam import beam_search
from seqdeck.engine.decoding.interface import Hypothesis
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import token_name, trace_of, written
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer

_WIDTH = 4
_WIDEST = 16
_OPEN_ENDED_TOKENS = 12
_MOST_TOKENS = 100


@dataclass
class Node:
    text: str = ""
    depth: int = 0
    score: float = 0.0  # the sum of log-probabilities so far
    rank: int | None = None  # among the results, if it is one
    finished: bool = False
    children: list["Node"] = field(default_factory=list)  # the one that led furthest, or to the best result, first

    def sort_key(self) -> tuple[float, int]:
        own = (-self.rank if self.rank else -float("inf"), self.depth)
        return self.children[0].sort_key() if self.children else own


def beam_tree(model: Model, answer: Answer, options: Options, part: int = 0) -> tuple[Node, int]:
    """The tree, and the width of its beam: the options' if they ask for one."""
    if not model.task.searches:
        raise UsageError("A tagger has no search: it picks every tag at once, each by itself.")
    if options.width > _WIDEST:
        raise UsageError(f"A tree is drawn for a beam of up to {_WIDEST}. /set beam {_WIDTH} narrows it.")
    width, prompt = options.width if options.width > 1 else _WIDTH, trace_of(answer).plan.prompts[part]
    limit = min(prompt.limit, _OPEN_ENDED_TOKENS if model.task.open_ended and not options.max_tokens else _MOST_TOKENS)
    kept: list[Hypothesis] = []
    options = replace(options, beam=width, n_best=width)
    *_, [results] = beam_search(model.stepper, [replace(prompt, limit=limit)], options, kept)
    nodes: dict[tuple[int, ...], Node] = {(): Node()}
    for hypothesis in kept:
        path = tuple(written(hypothesis))
        nodes[path] = Node(
            trace_of(answer).plan.shown(part, token_name(model.text_tokenizer, path[-1])),
            len(path),
            hypothesis.score,
            None,
            hypothesis.finished,
        )
        nodes[path[:-1]].children.append(nodes[path])
    for rank, result in enumerate(results, 1):
        nodes[tuple(written(result))].rank = rank
    for node in reversed(nodes.values()):
        node.children.sort(key=Node.sort_key, reverse=True)
    return nodes[()], width
