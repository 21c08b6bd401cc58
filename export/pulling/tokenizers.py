"""A transformers tokenizer as one of ours, which answers without transformers."""

import json
from pathlib import Path
from typing import Any

import transformers

from seqdeck.engine.config.families import Seq2SeqConfig, TokenClassifierConfig
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.text.words import WordSplitting
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.engine.tokenizers.codecs import Codec, SentencePieceCodec, TokenizersCodec
from seqdeck.engine.tokenizers.pretrained import Framing, PretrainedText
from seqdeck.engine.tokenizers.pretrained_words import PretrainedWords
from seqdeck.engine.tokenizers.special import NO_TOKEN, SpecialIds
from seqdeck.export.bundle.pulled import Wanted
from seqdeck.export.graphs.pretrained import SAMPLES
from seqdeck.export.pulling.architecture import Architecture


def convert(folder: Path, architecture: Architecture, generation: Any, wanted: Wanted) -> Tokenizer:
    """It is refused unless it cuts and joins sample texts as the original does."""
    tags = architecture.kind is TokenClassifierConfig
    has_source = architecture.kind is Seq2SeqConfig
    if not has_source and (wanted.prefix or wanted.source_language or wanted.target_language):
        raise UsageError(f"A prefix and languages are for an encoder-decoder, which {architecture.name} is not.")
    theirs = _load(folder, architecture, **({"add_prefix_space": True} if tags else {}))
    prefix, language_tokens = _languages(theirs, generation, wanted) if has_source else ("", [])
    codec, framing = _codec(theirs), _framing(theirs, architecture, ends=has_source or tags)
    ours: Tokenizer
    if tags:
        config = architecture.config
        names = [] if architecture.is_bare else [config.id2label[number] for number in range(config.num_labels)]
        names = ["_".join(str(name).split()) for name in names]
        stand_in = theirs.unk_token_id or 0
        ours = PretrainedWords(codec, framing, size=architecture.vocabulary, unknown=stand_in, tags=names)
        ours.processing = Processing(verbatim=True, words=WordSplitting(clitics=["'s"]))
    else:
        forced = [theirs.convert_tokens_to_ids(language_tokens[1])] if language_tokens else None
        special = _special(theirs, architecture, generation, framing, forced)
        tidies = bool(theirs.clean_up_tokenization_spaces) and not _is_bpe(theirs)
        ours = PretrainedText(codec, special, framing, size=architecture.vocabulary, tidies=tidies)
        template = "" if has_source else _chat_template(theirs)
        ours.processing = Processing(
            verbatim=True,
            prefix=prefix,
            language_tokens=language_tokens,
            chat_template=template,
            template_tokens={name: str(token) for name, token in theirs.special_tokens_map.items() if template},
        )
    _check(ours, codec, theirs)
    return ours


def _load(folder: Path, architecture: Architecture, **options: Any) -> Any:
    try:
        theirs = transformers.AutoTokenizer.from_pretrained(
            folder, config=architecture.config, trust_remote_code=False, local_files_only=True, **options
        )
    except Exception as error:  # each tokenizer fails in a way of its own
        if "trust_remote_code" in str(error):
            raise SeqdeckError("Its tokenizer needs its repository's own code, which seqdeck never runs.") from error
        raise SeqdeckError(f"Its tokenizer does not load: {' '.join(str(error).split())[:300]}") from error
    if len(theirs) <= len(theirs.all_special_ids) + 1:  # without its files, transformers makes an empty one
        raise SeqdeckError("Its tokenizer's files are missing. Save the tokenizer in the model's folder.")
    return theirs


def _is_bpe(theirs: Any) -> bool:
    return hasattr(theirs, "backend_tokenizer") and type(theirs.backend_tokenizer.model).__name__ == "BPE"


def _codec(theirs: Any) -> Codec:
    if hasattr(theirs, "backend_tokenizer"):
        return TokenizersCodec(theirs.backend_tokenizer.to_str().encode())
    models: list[Any] = [
        getattr(theirs, name, getattr(theirs, "sp_model", None)) for name in ("spm_source", "spm_target")
    ]
    if None in models:
        raise SeqdeckError(f"Its tokenizer, {type(theirs).__name__}, runs only inside transformers.")
    source = theirs.get_vocab() | getattr(theirs, "lang_token_to_id", {})
    vocabulary = {
        "source": source,
        "target": getattr(theirs, "target_encoder", source),
        "special": theirs.all_special_ids,
        "unknown": theirs.unk_token_id,
    }
    return SentencePieceCodec(*(one.serialized_model_proto() for one in models), json.dumps(vocabulary).encode())


def _framing(theirs: Any, architecture: Architecture, *, ends: bool) -> Framing:
    """What a tokenizer puts after a prompt is left out, since a model would not go on from there."""
    bare, framed = theirs.encode("a", add_special_tokens=False), theirs.encode("a")
    start = next(at for at in range(len(framed) + 1) if framed[at : at + len(bare)] == bare)
    after = framed[start + len(bare) :] if ends else []
    context = architecture.context(theirs.model_max_length)
    return Framing(before=tuple(framed[:start]), after=tuple(after), context=context)


def _languages(theirs: Any, generation: Any, wanted: Wanted) -> tuple[str, list[str]]:
    """The prefix, and the tokens for the source's and the target's language if the model takes such."""
    source, target = wanted.source_language, wanted.target_language
    if hasattr(theirs, "set_src_lang_special_tokens"):  # M2M100, NLLB, mBART
        tokens = getattr(theirs, "lang_code_to_token", None) or {one: one for one in theirs.all_special_tokens}
        if not (source or target) and generation.forced_bos_token_id is not None:  # it was tuned for one pair
            return wanted.prefix, []
        if not (source and target):
            example = "--source-language {} --target-language {}".format(*list(tokens)[-2:])
            raise UsageError(f"It translates among many languages. Choose two, as in {example}.")
        for code in (source, target):
            if code not in tokens:
                raise unknown("language", code, tokens)
        theirs.src_lang = source
        return wanted.prefix, [tokens[source], tokens[target]]
    if codes := [code[2:-2] for code in getattr(theirs, "supported_language_codes", ())]:  # Marian
        if target and target not in codes:
            raise unknown("language", target, codes)
        return (f">>{target}<< " if target else "") + wanted.prefix, []
    if source or target:
        raise UsageError("It has no tokens for languages. A model such as T5 is told its task with --prefix.")
    return wanted.prefix, []


def _special(
    theirs: Any, architecture: Architecture, generation: Any, framing: Framing, forced: list[int] | None
) -> SpecialIds:
    def ids(*choices: Any) -> tuple[int, ...]:
        """The first of these that names tokens of the model."""
        lists = ([one] if isinstance(one, int) else one or [] for one in choices)
        known = (tuple(token for token in one if 0 <= token < architecture.vocabulary) for one in lists)
        return next(filter(None, known), ())

    config = architecture.config
    ends = ids(generation.eos_token_id, getattr(config, "eos_token_id", None), theirs.eos_token_id, theirs.sep_token_id)
    if not ends:
        raise SeqdeckError("It has no token that ends a text.")
    words = [word[0] for word in generation.bad_words_ids or () if len(word) == 1 and word[0] not in ends]
    banned = ids([*words, *(generation.suppress_tokens or ())])
    if architecture.kind is not Seq2SeqConfig:
        start = framing.before or ids(theirs.bos_token_id, generation.bos_token_id, ends)[:1]
        return SpecialIds(pad=NO_TOKEN, start=start, ends=ends, banned=banned)
    first = generation.decoder_start_token_id, getattr(config, "decoder_start_token_id", None), generation.bos_token_id
    start = ids(*first, ends)[:1] + ids(forced, generation.forced_bos_token_id)
    return SpecialIds(pad=NO_TOKEN, start=start, ends=ends, unknown=theirs.unk_token_id, banned=banned)


def _chat_template(theirs: Any) -> str:
    template = theirs.chat_template
    return str((template.get("default") if isinstance(template, dict) else template) or "")


def _check(ours: Tokenizer, codec: Codec, theirs: Any) -> None:
    for text in SAMPLES:
        ids = theirs.encode(text, add_special_tokens=False)
        agree = codec.encode(text, source=True) == ids
        if isinstance(ours, PretrainedText):
            written = codec.encode(text)
            agree &= "".join(ours.pieces(written, opening=True)) == theirs.decode(written, skip_special_tokens=True)
        if not agree:
            raise SeqdeckError(f"Its tokenizer, {type(theirs).__name__}, treats text otherwise outside transformers.")
