"""Small random models of transformers, saved as a hub's repository has them."""

import io
import json
from functools import cache
from math import log
from pathlib import Path

import torch
import transformers
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from seqdeck.engine.decoding.options import Options
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.pulled import Wanted
from seqdeck.export.pulling.converting import convert
from seqdeck.export.runtime.loading import load

TEXTS = [
    "The potato comes from",
    "Once upon a time there was a small dog, and",
    "a",
    "Zwei Kinder spielen mit einem Hund im Park.",
    "def add(a, b):\n    return",
    "  naïve café 東京 🙂 ",
    "Maria Quispe works for the United Nations in Lima, and has done so since the year before last.",
]
TEMPLATE = (
    "{% for message in messages %}<s>{{ message.role }}\n{{ message.content }}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
TAGS = ["O", "B-PER", "I-PER", "B-LOC"]
_DECODER = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 160,
}
_BART = {"d_model": 32, "max_position_embeddings": 160, "init_std": 0.3} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in (("layers", 2), ("attention_heads", 4), ("ffn_dim", 48))
}
_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4, "initializer_factor": 2.0}
_ENCODER = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
_LONG_ROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.0] * 4, "long_factor": [3.0] * 4}
CAUSAL = {
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 160},
    "llama": _DECODER,
    "qwen2": _DECODER | {"tie_word_embeddings": True},
    "qwen3": _DECODER,
    "gpt_neox": _DECODER,
    "opt": _DECODER | {"ffn_dim": 48, "word_embed_proj_dim": 16, "init_std": 0.3},
    "phi3": _DECODER | {"rope_parameters": _LONG_ROPE, "original_max_position_embeddings": 80},
    "gemma3_text": _DECODER | {"sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"]},
    "mistral": _DECODER | {"sliding_window": 6},
}
SEQ2SEQ = {"t5": _T5, "mt5": _T5 | {"initializer_factor": 1.0}, "bart": _BART, "marian": _BART, "m2m_100": _BART}
TAGGERS = {
    "bert": _ENCODER | {"max_position_embeddings": 64},
    "roberta": _ENCODER | {"max_position_embeddings": 64},
    "distilbert": {"dim": 32, "hidden_dim": 48, "n_layers": 2, "n_heads": 4, "max_position_embeddings": 64},
}
WANTED = {"m2m_100": {"source_language": "de", "target_language": "en"}, "t5": {"prefix": "translate: "}}


def byte_tokenizer(frame="$A", **options):
    """Its special tokens come last, so 0 is an ordinary one."""
    inner = Tokenizer(models.BPE())
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    inner.train_from_iterator(
        TEXTS, trainers.BpeTrainer(vocab_size=330, initial_alphabet=alphabet, show_progress=False)
    )
    inner.add_special_tokens(marks := ["<s>", "</s>", "<pad>"])
    inner.post_processor = processors.TemplateProcessing(
        frame, special_tokens=[(m, inner.token_to_id(m)) for m in marks]
    )
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    return transformers.TokenizersBackend(tokenizer_object=inner, **names, **options)


@cache
def _sentencepiece(size):
    options = {"vocab_size": size, "hard_vocab_limit": False, "model_type": "bpe", "minloglevel": 2}
    SentencePieceTrainer.train(sentence_iterator=iter(TEXTS), model_writer=(model := io.BytesIO()), **options)
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), processor.id_to_piece(list(range(3, len(processor))))


def _tokenizer(kind, folder):
    (source, source_pieces), (target, target_pieces) = _sentencepiece(120), _sentencepiece(90)
    pieces = sorted({*source_pieces, *target_pieces})
    files = [folder / name for name in ("source.spm", "target.spm", "vocab.json")]
    if kind in ("marian", "m2m_100"):
        listed = ["</s>", "<unk>", *pieces, "<pad>"] if kind == "marian" else ["<s>", "<pad>", "</s>", "<unk>", *pieces]
        vocabulary = json.dumps({piece: number for number, piece in enumerate(listed)}).encode()
        for file, content in zip(files, (source, target, vocabulary), strict=True):
            file.write_bytes(content)
        if kind == "marian":
            return transformers.MarianTokenizer(*map(str, files))
        return transformers.M2M100Tokenizer(str(files[2]), str(files[0]))
    if kind in ("t5", "mt5"):
        scored = [(piece, -1.0) for piece in ("<pad>", "</s>", "<unk>", *pieces)]
        return transformers.T5Tokenizer(vocab=scored, extra_ids=0, clean_up_tokenization_spaces=True)
    if kind in ("bert", "distilbert"):
        bare = sorted({piece.lstrip("▁") for piece in pieces} - {""})
        listed = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *bare, *(f"##{piece}" for piece in bare)]
        return transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(listed)}, do_lower_case=False)
    if kind == "roberta":
        model = json.loads(byte_tokenizer().backend_tokenizer.to_str())["model"]
        listed = ["<s>", "<pad>", "</s>", "<unk>", *model["vocab"], "<mask>"]
        merges = list(map(tuple, model["merges"]))
        return transformers.RobertaTokenizer(vocab={piece: n for n, piece in enumerate(listed)}, merges=merges)
    frames = {"bart": "<s> $A </s>", "llama": "<s> $A", "gemma3_text": "<s> $A"}
    return byte_tokenizer(frames.get(kind, "$A"), chat_template=TEMPLATE if kind == "llama" else None)


def auto_class(kind):
    if kind in TAGGERS:
        return transformers.AutoModelForTokenClassification
    return transformers.AutoModelForSeq2SeqLM if kind in SEQ2SEQ else transformers.AutoModelForCausalLM


def save_random(kind: str, folder: Path, *, head=None, generation=None, **changes) -> Path:
    """A kind that is not listed is taken for a causal model of the usual sizes."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder.mkdir(parents=True)
    tokenizer = _tokenizer(kind, folder)
    tokenizer.save_pretrained(folder)
    sizes = {"initializer_range": 0.3} | (CAUSAL | SEQ2SEQ | TAGGERS).get(kind, _DECODER)
    sizes |= {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")}
    sizes["vocab_size"] = len(tokenizer) + (110 if kind == "m2m_100" else 0)
    if kind in SEQ2SEQ:
        sizes["decoder_start_token_id"] = sizes["eos_token_id" if kind in ("bart", "m2m_100") else "pad_token_id"]
    if kind in TAGGERS:
        sizes["id2label"] = dict(enumerate(TAGS))
    torch.manual_seed(0)
    model = (head or auto_class(kind)).from_config(transformers.AutoConfig.for_model(kind, **sizes | changes))
    if kind == "marian":
        model.final_logits_bias.normal_()
        generation = {"bad_words_ids": [[tokenizer.pad_token_id]]} | (generation or {})
    if kind == "m2m_100":  # as a trained one, it writes no language token of its own accord
        model.lm_head.weight.data[tokenizer.encoder_size :] /= 10
    if kind == "bart":
        generation = {"forced_bos_token_id": tokenizer.bos_token_id} | (generation or {})
    if model.can_generate():
        model.generation_config.update(forced_eos_token_id=None, **generation or {})
    model.save_pretrained(folder)
    return folder


def converted(source: Path, out: Path, **wanted):
    """As `pull` does it, but in this process. Returns the model in ONNX Runtime."""
    out.mkdir(parents=True)
    convert(Wanted(source=str(source), **wanted), out, lambda *_: None)
    return load(Bundle.open(out), "cpu", 1).model


class Reference:
    """What transformers says of a model."""

    def __init__(self, source, auto, *, prefix="", source_language="", target_language=""):
        options = {"src_lang": source_language} if source_language else {}
        if auto is transformers.AutoModelForTokenClassification:
            options["add_prefix_space"] = True
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        self.model, self._prefix = auto.from_pretrained(source, dtype=torch.float32).eval(), prefix
        self._forced = {"forced_bos_token_id": self.tokenizer.get_lang_id(target_language)} if target_language else {}

    def greedy(self, text, tokens, **options):
        """The output, and the log-probability of each token that was not forced, but for the end."""
        inputs = self.tokenizer(self._prefix + text, return_tensors="pt", return_token_type_ids=False)
        forced = bool(self._forced) or self.model.generation_config.forced_bos_token_id is not None
        search = {"do_sample": False, "num_beams": 1, "forced_eos_token_id": None, "max_new_tokens": tokens + forced}
        found = self.model.generate(
            **inputs, **search | self._forced | options, output_logits=True, return_dict_in_generate=True
        )
        written = found.sequences[0, -len(found.logits) :].tolist()
        log_probs = [row[0].log_softmax(-1)[token].item() for row, token in zip(found.logits, written, strict=True)]
        ends = torch.tensor(self.model.generation_config.eos_token_id).flatten().tolist()
        first = 1 + forced if self.model.config.is_encoder_decoder else 0
        output = self.tokenizer.decode(found.sequences[0, first:], skip_special_tokens=True)
        return output, log_probs[forced : len(written) - (written[-1] in ends)]

    @torch.no_grad()
    def tags(self, words):
        inputs = self.tokenizer(words, is_split_into_words=True, return_tensors="pt", return_token_type_ids=False)
        firsts = [inputs.word_ids().index(number) for number in range(len(words))]
        best = self.model(**inputs).logits[0, firsts].log_softmax(-1).max(-1)
        return [self.model.config.id2label[tag] for tag in best.indices.tolist()], best.values.tolist()


def disagreement(model, reference, texts, tokens=12, **options):
    """Asserts that the texts or tags are the same, alone and batched. Returns the largest gap in log-probability."""
    search, gap = Options(temperature=0, max_tokens=tokens), 0.0
    for text, batched in zip(texts, model.task.answer(model, texts, search), strict=True):
        [alone] = model.task.answer(model, [text], search)
        said, log_probs = reference.tags(alone.pieces) if alone.tags else reference.greedy(text, tokens, **options)
        for answer in (alone, batched):
            assert (answer.tags or answer.output) == said, (answer.tags or answer.output, said)
            gap = max([gap, *(abs(log(ours) - theirs) for ours, theirs in zip(answer.probs, log_probs, strict=True))])
    return gap
