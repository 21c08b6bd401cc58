"""What each input token does to the log-probability of each written one, in nats."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.inside.anatomy import BATCH_TOKENS, Anatomy, Edit, Edits
from seqdeck.engine.probing.parts import Part


def _measure(anatomy: Anatomy, part: Part, versus: int | None) -> Callable[[Tensor], Tensor]:
    """From features to what is explained: each token's log-probability, or by how much the last one beats `versus`."""

    def measure(features: Tensor) -> Tensor:
        if versus is None:
            return anatomy.scores(features, part.written)[0]
        log_probs = anatomy.log_probs(features[:, -1:])
        return log_probs[:, :, part.written[-1]] - log_probs[:, :, versus]

    return measure


def _on_the_input(anatomy: Anatomy, edit: Edit) -> Edits:
    """Only the first time: the same table may go on to embed the output."""
    if anatomy.embedding is None:
        raise UsageError("This model's embeddings cannot be found, so no input can be taken away from it.")
    waiting = [edit]
    return {anatomy.embedding: lambda vectors: waiting.pop()(vectors) if waiting else vectors}


def occlusion(anatomy: Anatomy, part: Part, inputs: Sequence[int], versus: int | None = None) -> Iterator[Tensor]:
    """(written, some inputs) at a time: what is lost when an input's embedding is zero (Zeiler and Fergus 2014).

    One pass serves every written token, each input is a row of a batch, and a prompt is read again only from the
    first input that the batch hides.
    """
    measure = _measure(anatomy, part, versus)
    last = len(part.prefix) - 1
    whole = measure(anatomy.features(part, {}, past=anatomy.past(part, last)))
    done, past = 0, None
    while done < len(inputs):
        past = anatomy.past(part, min(inputs[done], last), past)
        length = len(part.source) + len(part.fed) - (past.length if past else 0)
        hidden = torch.tensor(inputs[done : (done := done + max(1, BATCH_TOKENS // length))])

        def hide(vectors: Tensor, hidden: Tensor = hidden) -> Tensor:
            return vectors * (anatomy.owners(part, vectors.shape[1]) != hidden[:, None])[:, :, None]

        yield (whole - measure(anatomy.features(part, _on_the_input(anatomy, hide), len(hidden), past))).T


def gradient(anatomy: Anatomy, part: Part, versus: int | None = None) -> Iterator[Tensor]:
    """(1, inputs) at a time: the gradient at each input's embedding, times that embedding (Shrikumar et al. 2016)."""
    embedded: list[Tensor] = []

    def watch(vectors: Tensor) -> Tensor:
        embedded.append(vectors.detach().requires_grad_())
        return embedded[0].clone()

    with torch.enable_grad():
        features = anatomy.features(part, _on_the_input(anatomy, watch))
    [vectors], inputs = embedded, len(part.input_names)
    owners = anatomy.owners(part, vectors.shape[1])
    is_input = (owners >= 0) & (owners < inputs)
    for at in range(len(part.written)) if versus is None else [len(part.written) - 1]:
        with torch.enable_grad():
            log_probs = anatomy.log_probs(features[0, at])
            explained = log_probs[part.written[at]] - (0 if versus is None else log_probs[versus])
            [slope] = torch.autograd.grad(explained, vectors, retain_graph=True)
        effects = (slope * vectors.detach())[0].sum(-1)
        yield torch.zeros(inputs).index_add_(0, owners[is_input], effects[is_input])[None]
