"""Growing a trained encoder-decoder into a deeper one, with wider feed-forward layers and another vocabulary."""

from collections.abc import Mapping

import torch
from torch import Tensor

from seqdeck.engine.config.families import EncoderDecoderConfig
from seqdeck.engine.models.families.encoder_decoder import Network
from seqdeck.engine.tokenizers.subwords import Subwords

_EMBEDDING = "embedding.weight"
_BYTES = 260  # the marks and the single bytes come first, alike in every vocabulary
_FIRST_PART = 2.0  # how much more the first of a piece's parts counts: the decoder has learnt to choose that one


def grow(
    base: Mapping[str, Tensor], base_tokenizer: Subwords, tokenizer: Subwords, sizes: EncoderDecoderConfig
) -> dict[str, Tensor]:
    """The state of a network of these sizes that, given the same tokenizer, computes what the base does.

    New blocks come last. They and the new feed-forward units keep a new network's weights: random in, zero out.
    """
    with torch.random.fork_rng():
        torch.manual_seed(0)
        state: dict[str, Tensor] = Network(sizes, tokenizer).state_dict()
    for name, old in base.items():
        if name != _EMBEDDING:
            state[name][tuple(map(slice, old.shape))] = old
    state[_EMBEDDING] = _embeddings(base[_EMBEDDING].float(), base_tokenizer, tokenizer)
    return state


def _embeddings(old: Tensor, base_tokenizer: Subwords, tokenizer: Subwords) -> Tensor:
    """A new piece points where its parts do, and is as long as they are on average: a mean alone would be shorter."""
    known = {base_tokenizer.name(token): token for token in range(_BYTES, len(old))}
    rows = list(old[:_BYTES])
    for token in range(_BYTES, tokenizer.sizes[1]):
        parts = old[_spelling(tokenizer.name(token), known)]
        total = parts.sum(0) + (_FIRST_PART - 1) * parts[0]
        rows.append(parts[0] if len(parts) == 1 else total / total.norm() * parts.norm(dim=1).mean())
    return torch.stack(rows)


def _spelling(text: str, known: Mapping[str, int]) -> list[int]:
    """The base's tokens for a piece, merged in the order in which it learnt them. `encode` would begin a word."""
    parts = list(text)
    while merges := [
        (known[joined], at) for at in range(len(parts) - 1) if (joined := parts[at] + parts[at + 1]) in known
    ]:
        _, at = min(merges)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    if text in known:
        return [known[text]]
    first_byte = _BYTES - 256
    spelt = ([known[part]] if part in known else [first_byte + byte for byte in part.encode()] for part in parts)
    return [token for tokens in spelt for token in tokens]
