"""A pytest plugin that runs the tests marked `gpu` on the simulated GPU of `make test-simulated`.

The simulator runs the real CUDA host code of PyTorch and ONNX Runtime over libraries whose kernels do nothing, and
whose device memory is the host's. It fills in PyTorch's values from the CPU. This does the same for ONNX Runtime.
"""

import ctypes
import os
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pytest
import simgpu
import torch
from torch.utils._python_dispatch import _disable_current_modes

from seqdeck.engine import hardware
from seqdeck.export.graphs import exporting
from seqdeck.export.runtime.graph import CUDA, ort

CAPABILITY = divmod(int(os.environ.get("SIM_CC", "90")), 10)
GPU = hardware.Gpu(0, "GPU-0", "Simulated", 80 << 30, 80 << 30, 0, CAPABILITY, "580.0")
_TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(bool)": np.bool_}


def _memory(value):
    """An OrtValue's own memory as an array, with no copy for the simulator to count."""
    if not value.tensor_size_in_bytes():
        return np.empty(value.shape(), _TYPES[value.data_type()])
    content = (ctypes.c_char * value.tensor_size_in_bytes()).from_address(value.data_ptr())
    return np.frombuffer(content, _TYPES[value.data_type()]).reshape(value.shape())


class Session(ort.InferenceSession):
    """After each run on CUDA, a twin on the CPU reads the bound inputs and writes the bound outputs."""

    def __init__(self, model, options, providers, **more):
        super().__init__(model, options, providers, **more)
        self._twin = None
        if self.get_providers()[0] == CUDA:
            self._twin = Session.__base__(model, options, ["CPUExecutionProvider"])

    def run_with_iobinding(self, binding, run_options=None):
        super().run_with_iobinding(binding, run_options)
        if self._twin:
            bound = {name: _memory(value) for name, value in binding._bound_inputs.items() if value is not None}
            found = self._twin.run(list(binding._bound_outputs), binding._numpy_obj_references | bound)
            for output, values in zip(binding.get_outputs(), found, strict=True):
                assert tuple(output.shape()) == values.shape
                _memory(output)[...] = values


def _noise_follows_the_gpus_generator():
    """Simulated dropout draws from the CPU's generator, which must then be seeded and restored with the GPU's."""
    seed, get_state, set_state = torch.cuda.manual_seed, torch.cuda.get_rng_state, torch.cuda.set_rng_state

    def manual_seed(number):
        seed(number)
        torch.default_generator.manual_seed(number)

    def set_rng_state(state, device):
        set_state(state[0], device)
        torch.set_rng_state(state[1])

    return patch.multiple(
        torch.cuda,
        manual_seed=manual_seed,
        get_rng_state=lambda device: (get_state(device), torch.get_rng_state()),
        set_rng_state=set_rng_state,
    )


def _outside(job):
    def outside(*given, **more):
        with _disable_current_modes():
            return job(*given, **more)

    return outside


def simulating():
    """Enter this, in a test or in a script, to have a GPU."""
    stack = ExitStack()
    stack.enter_context(patch.object(hardware, "gpus", lambda: [GPU]))
    stack.enter_context(patch.object(ort, "InferenceSession", Session))
    # The exporter cannot trace through the simulator, and the rest of an export is quicker without it.
    stack.enter_context(patch.object(torch.onnx, "export", _outside(torch.onnx.export)))
    stack.enter_context(patch.object(exporting, "export_run", _outside(exporting.export_run)))
    stack.enter_context(_noise_follows_the_gpus_generator())
    stack.enter_context(simgpu.mode())
    return stack


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with simulating():
        return (yield)


def pytest_report_header():
    return f"simulated GPU: sm_{CAPABILITY[0]}{CAPABILITY[1]}"
