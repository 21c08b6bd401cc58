"""The rows of the inference benchmark for models from Hugging Face, beside CTranslate2 and transformers."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import ctranslate2
import numpy as np
import sacrebleu
import torch
import transformers

import seqdeck
from seqdeck.engine.data.corpora.parallel import MIXED
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from tests.benchmarks.race import milliseconds, race
from tests.support.commands import SEQDECK

SMOL, T5, NER = "HuggingFaceTB/SmolLM2-135M", "google-t5/t5-small", "dslim/bert-base-NER"
PROMPT, WRITTEN, READ = "The potato comes from", 64, 512
TO_GERMAN = "translate English to German: "
CT2 = "CTranslate2"
COLD = f"""
import sys, torch
from transformers import AutoModelForCausalLM, AutoTokenizer
torch.set_num_threads(int(sys.argv[1]))
tokens = AutoTokenizer.from_pretrained({SMOL!r}, local_files_only=True)
model = AutoModelForCausalLM.from_pretrained({SMOL!r}, local_files_only=True, dtype=torch.float32)
print(tokens.decode(model.generate(**tokens({PROMPT!r}, return_tensors="pt"), max_new_tokens=20)[0]))
"""


def ours(source, precision, args, **flags):
    name = seqdeck.pull(f"hf:{source}", name=f"{Path(source).name}-{precision}", precision=precision, **flags).name
    return load(Bundle.find(name), args.device, args.threads).model


def in_ctranslate2(kind, source, args):
    if not Path(folder := f"ct2-{Path(source).name}").exists():
        ctranslate2.converters.TransformersConverter(source).convert(folder, quantization="int8")
    return kind(folder, device=args.device, intra_threads=args.threads)


def in_transformers(auto, source, args):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(args.threads)
    return auto.from_pretrained(source, dtype=torch.float32).to(args.device)


def divergence(exact, other):
    """The mean Kullback-Leibler divergence, in nats."""
    return float((np.exp(exact) * (exact - other)).sum(axis=-1).mean())


def language_model(args):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    original = in_transformers(transformers.AutoModelForCausalLM, SMOL, args)
    engine, model = in_ctranslate2(ctranslate2.Generator, SMOL, args), ours(SMOL, "int8", args)
    abstracts = " ".join(example.source for example in TASKS["continue"].corpus("arxiv").load().valid[:8])
    ids = tokenizer.encode(abstracts)[:READ]

    def by_us(model, text, count):
        return model.task.answer(model, [text], Options(temperature=0, min_tokens=count, max_tokens=count))

    def by_engine(text, count):
        how = {"min_length": count, "max_length": count, "include_prompt_in_result": False}
        return tokenizer.decode(engine.generate_batch([tokenizer.tokenize(text)], **how)[0].sequences_ids[0])

    def by_transformers():
        given = tokenizer(PROMPT, return_tensors="pt").to(args.device)
        return tokenizer.decode(original.generate(**given, min_new_tokens=WRITTEN, max_new_tokens=WRITTEN)[0])

    with torch.no_grad():
        exact = original(torch.tensor([ids], device=args.device)).logits.log_softmax(-1).cpu().numpy()
    own = model.stepper.step(np.array([ids]), model.stepper.start(np.zeros((1, 0), np.int64)))[0]
    theirs = np.array(engine.forward_batch([ids], return_log_probs=True).to_device(ctranslate2.Device.cpu))
    divergences = {"divergence": divergence(exact, own), "peer_divergence": divergence(exact, theirs)}
    writing, long = partial(by_us, model, PROMPT, WRITTEN), tokenizer.decode(ids)
    yield race("smol-write", writing, partial(by_engine, PROMPT, WRITTEN), CT2, units=WRITTEN) | divergences
    yield race("smol-write-transformers", writing, by_transformers, "transformers", units=WRITTEN, turns=3)
    yield race("smol-read", partial(by_us, model, long, 1), partial(by_engine, long, 1), CT2)
    writing = partial(by_us, ours(SMOL, "fp32", args), PROMPT, WRITTEN)
    yield race("smol-write-fp32", writing, by_transformers, "transformers", units=WRITTEN, turns=3)
    command = [SEQDECK, "continue", "--model", f"{Path(SMOL).name}-fp32", "--max-tokens=20", PROMPT]
    command += [f"--threads={args.threads}", f"--device={args.device}"]
    runs = (
        partial(subprocess.run, one, capture_output=True, check=True)
        for one in (command, [sys.executable, "-c", COLD, str(args.threads)])
    )
    yield race("smol-cold", *runs, "a script on transformers", turns=3)


def translator(args):
    pairs = MIXED.load().valid[::25][:200]
    texts, references = [pair.target for pair in pairs], [pair.source for pair in pairs]
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    engine, model = in_ctranslate2(ctranslate2.Translator, T5, args), ours(T5, "int8", args, prefix=TO_GERMAN)

    def by_us():
        return [answer.output for answer in model.task.answer(model, texts, Options(beam=1, max_tokens=200))]

    def by_engine(size):
        sources = [
            tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer([TO_GERMAN + one for one in texts]).input_ids
        ]
        found = engine.translate_batch(sources, beam_size=1, max_batch_size=size, max_decoding_length=200)
        return [tokenizer.decode(tokenizer.convert_tokens_to_ids(one.hypotheses[0])) for one in found]

    jobs = by_us, min((partial(by_engine, size) for size in (16, 32, 64)), key=milliseconds)
    own, theirs = (job() for job in jobs)
    bleu = [sacrebleu.corpus_bleu(side, [references]).score for side in (own, theirs)]
    same = sum(map(str.__eq__, own, theirs)) / len(texts)
    yield race("t5-file", *jobs, CT2, turns=2) | {"same": same, "bleu": bleu[0], "peer_bleu": bleu[1]}


def tagger(args):
    texts = [example.source for example in TASKS["tag"].corpus("ewt").load().valid[:200]]
    original = in_transformers(transformers.AutoModelForTokenClassification, NER, args)
    pipeline = transformers.pipeline("ner", original, tokenizer=NER, device=args.device)
    model = ours(NER, "int8", args)

    def by_pipeline(size):
        return pipeline(sorted(texts, key=len), batch_size=size)

    peer = min((partial(by_pipeline, size) for size in (8, 32)), key=milliseconds)
    yield race("ner-file", partial(model.task.answer, model, texts, Options()), peer, "transformers' pipeline", turns=2)


def pulled(args):
    for rows in (language_model, translator, tagger):
        yield from rows(args)
