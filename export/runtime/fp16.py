"""A large model's products in fp16, which halves the weights that each token reads, and uses the tensor cores."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from seqdeck.export.runtime.graph import GPU_LOCK, Graph

_TRIALS = 8  # calls
_TOLERANCE = 0.02  # in any token's probability


class InFp16:
    """The first calls are trials, which fp32 answers and fp16 must agree with. Then the fp32 graph is closed.

    After a failed trial, or an overflow at any time, fp32 answers that call and all later ones, and `failure` says why.
    """

    name = "fp16"

    def __init__(self, open_fp32: Callable[[], Graph], open_fp16: Callable[[], Graph]) -> None:
        self._open_fp32, self._open_fp16 = open_fp32, open_fp16
        self._fp32: Graph | None = None
        self._fp16: Graph | None = None
        self._trials = 0
        self.uses = 0  # not counting the trials
        self.failure = ""

    def __call__(self, values: Mapping[str, Any], fetch: Collection[str]) -> dict[str, Any]:
        with GPU_LOCK:
            rounded = None if self.failure else self._in_fp16(values, fetch)
            if rounded and self._trials == _TRIALS:
                self._fp32, self.uses = None, self.uses + 1
                return rounded
            if not rounded:
                self._fp16 = None
            self._fp32 = self._fp32 or self._open_fp32()
            exact = self._fp32(values, fetch)
            if rounded:
                self._trials += 1
                if not all(_agree(name, rounded[name], exact[name]) for name in fetch):
                    self.failure = "its probabilities differed from fp32's"
            return exact

    def _in_fp16(self, values: Mapping[str, Any], fetch: Collection[str]) -> dict[str, Any] | None:
        try:
            self._fp16 = self._fp16 or self._open_fp16()
            found = self._fp16(values, [*fetch, "overflow"])
        except Exception as error:  # ONNX Runtime's errors have no common base
            self.failure = f"it could not be run ({str(error).strip()[-200:]})"
            return None
        if np.isnan(found.pop("overflow")).any():
            self.failure = "it overflowed"
            return None
        return found


def _agree(name: str, rounded: Any, exact: Any) -> bool:
    if name == "likeliest":
        (rounded, rounded_tokens), (exact, exact_tokens) = np.hsplit(rounded, 2), np.hsplit(exact, 2)
        is_clear = np.exp(exact[:, 0]) > 0.5 + _TOLERANCE  # otherwise rounding may put another first
        if (rounded_tokens[is_clear, 0] != exact_tokens[is_clear, 0]).any():
            return False
    return np.allclose(np.exp(rounded), np.exp(exact), rtol=0, atol=_TOLERANCE)
