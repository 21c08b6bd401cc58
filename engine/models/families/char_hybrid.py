"""The attentional translator with words built from characters (Kim et al. 2016), and a character decoder that spells
what the word decoder calls unknown (Luong and Manning 2016)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.config.families import AttentionalConfig, CharHybridConfig
from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.models.base import State
from seqdeck.engine.models.families import attentional
from seqdeck.engine.models.layers.convolution import Convolution
from seqdeck.engine.models.layers.recurrent import Recurrent
from seqdeck.engine.tokenizers import SpeltWords, Tokenizer
from seqdeck.engine.tokenizers.words import WORD_LENGTH


class CharacterWords(nn.Module):
    """Word vectors from spellings (batch, words, characters), or from word ids by way of a table of spellings."""

    table: Tensor | None

    def __init__(self, config: CharHybridConfig, characters: int, table: Tensor | None = None) -> None:
        super().__init__()
        self.register_buffer("table", table, persistent=False)
        self.embedding = nn.Embedding(characters, config.character_embedding, padding_idx=PAD)
        self.convolution = Convolution(config.character_embedding, config.embedding, config.kernel)
        self.transform = nn.Linear(config.embedding, config.embedding)
        self.gate = nn.Linear(config.embedding, config.embedding)

    def forward(self, words: Tensor) -> Tensor:
        spellings = words if self.table is None else functional.embedding(words, self.table)
        if not self.training:
            return self._build(spellings)
        distinct, positions = spellings.flatten(0, 1).unique(dim=0, return_inverse=True)  # a third as many
        return functional.embedding(positions.view(spellings.shape[:2]), self._build(distinct))

    def _build(self, spellings: Tensor) -> Tensor:
        pooled = self.convolution(self.embedding(spellings)).amax(-2).relu()
        gate = self.gate(pooled).sigmoid()
        highway = gate * self.transform(pooled).relu() + (1 - gate) * pooled
        # The greatest of many windows is much the same for every word, so what they share is taken out.
        return functional.layer_norm(highway.float(), [self.gate.out_features])


class Network(attentional.Network):
    def __init__(self, config: CharHybridConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        characters = tokenizer.sizes[0]
        self.character_embedding = nn.Embedding(characters, config.character_embedding)
        self.speller = Recurrent(config.cell, config.character_embedding, config.width, 1, 0)
        self.character_head = nn.Linear(config.width, characters)

    def embeddings(self, config: AttentionalConfig, tokenizer: Tokenizer) -> tuple[nn.Module, nn.Module]:
        assert isinstance(config, CharHybridConfig)
        assert isinstance(tokenizer, SpeltWords)
        table = torch.tensor(tokenizer.target_spellings())
        return CharacterWords(config, tokenizer.sizes[0]), CharacterWords(config, tokenizer.sizes[0], table)

    def _speller_state(self, attentional_vector: Tensor) -> State:
        return {f"{part}_0": attentional_vector for part in self.speller.parts}

    def spell(self, state: State) -> Tensor:
        """The word that the last step had in mind, spelt greedily: (batch, characters), up to the end mark."""
        speller = self._speller_state(state["attentional"])
        spelt = [(state["attentional"][:, :1] * 0 + self.special.start[0]).long()]
        for _ in range(WORD_LENGTH - 1):
            features, speller = self.speller(self.character_embedding(spelt[-1]), speller)
            spelt.append(self.character_head(features).argmax(-1))
        return torch.cat(spelt[1:], dim=1)

    def further_loss(self, features: Tensor, target: Tensor, *further: Tensor) -> Tensor:
        """The speller learns on every word. Words of like length go together, to save spelling out their padding."""
        spellings = further[0][:, 1:].flatten(0, 1)
        lengths, features = (spellings != PAD).sum(1), features.flatten(0, 1)
        total = features.new_zeros((), dtype=torch.float32)
        for shortest, longest in ((3, 5), (6, 8), (9, WORD_LENGTH)):
            if len(rows := ((lengths >= shortest) & (lengths <= longest)).nonzero()[:, 0]):
                spelt = spellings[rows, : int(lengths[rows].max())]
                states, _ = self.speller(self.character_embedding(spelt[:, :-1]), self._speller_state(features[rows]))
                scores = self.character_head(states).flatten(0, 1).float()
                total = total + functional.cross_entropy(
                    scores, spelt[:, 1:].flatten(), ignore_index=PAD, reduction="sum"
                )
        return total / (target[:, 1:] != self.special.pad).sum()
