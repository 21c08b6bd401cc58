import numpy as np
import pytest

from seqdeck.engine.errors import SeqdeckError
from seqdeck.export.graphs.parity import compare


def test_a_precision_that_moves_the_predictions_is_refused():
    exact, near, far = (np.log([[sure, 1 - sure]]) for sure in (0.9, 0.89, 0.6))
    assert compare(onnx=exact, torch=exact, quantized=near, unquantized=exact, precision="int8")["passed"]
    with pytest.raises(SeqdeckError, match=r"int8 changes .* by 0\.226 nats"):
        compare(onnx=exact, torch=exact, quantized=far, unquantized=exact, precision="int8")
