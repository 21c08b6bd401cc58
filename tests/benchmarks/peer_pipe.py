"""Translating text with CTranslate2. As a script it does standard input, and imports nothing of ours.

python peer_pipe.py MODEL TOKENIZER THREADS
"""

import re
import sys

import ctranslate2
from sentencepiece import SentencePieceProcessor

OPENER = re.compile(r"""(?:[>(\[]|(?<![^\s(\[>])["'*_]{1,3})(?=[^\W\d_]{2})""")  # as the shipped tokenizer has it


def translate(engine, pieces, texts, *, beam=1, batch=32):
    """In batches of like length, each with the limit on its output that seqdeck has."""
    texts = [OPENER.sub(r"\g<0>⁀ ", text) for text in texts]
    sources, outputs, waiting = [pieces.encode(text, out_type=str) for text in texts], [""] * len(texts), []
    order = sorted(range(len(texts)), key=lambda position: -len(sources[position]))
    for start in range(0, len(order), batch):
        rows = [sources[position] for position in order[start : start + batch]]
        how = {"beam_size": beam, "max_decoding_length": 2 * len(rows[0]) + 10, "asynchronous": len(texts) > batch}
        waiting += engine.translate_batch(rows, **how)
    for position, found in zip(order, waiting, strict=True):
        outputs[position] = pieces.decode((found.result() if len(texts) > batch else found).hypotheses[0])
    return [output.replace("⁀ ", "") for output in outputs]


if __name__ == "__main__":
    translator = ctranslate2.Translator(sys.argv[1], inter_threads=int(sys.argv[3]), intra_threads=1)
    print(*translate(translator, SentencePieceProcessor(sys.argv[2]), sys.stdin.read().split("\n")[:-1]), sep="\n")
