"""Choosing where to train, and how processes find each other."""

import socket
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from seqdeck.engine import hardware
from seqdeck.engine.training import device, process_group

H100 = hardware.Gpu(0, "GPU-a", "H100", 80, 10, 0, (9, 0), "580.1")


@pytest.mark.parametrize(
    ("gpu", "cuda", "why"),
    [
        ({"driver": "535.1"}, "13.0", "needs no root"),
        ({"capability": (7, 0)}, "13.0", "no kernels for the H100. A build for CUDA 12 needs no root"),
        ({"driver": "535.1", "capability": (7, 0)}, "12.6", "no free memory"),
        ({"driver": "470.1"}, "12.6", "Upgrade the driver"),
    ],
)
def test_a_gpu_that_pytorch_cannot_use_is_explained(monkeypatch, gpu, cuda, why):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert why in device._diagnose(replace(H100, **gpu), RuntimeError("CUDA error: out of memory"))


@pytest.mark.parametrize(("visible", "note"), [("", ""), ("0", "There is a GPU, but this runs on the CPU: broken")])
def test_only_a_gpu_that_is_on_offer_gets_a_note(monkeypatch, visible, note):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(hardware, "gpus", lambda: [H100])
    monkeypatch.setattr(device, "cuda_problem", lambda _: "broken")
    assert device.choose("auto").note == note


@pytest.mark.parametrize(("on_this_machine", "interface"), [("4", "lo"), ("2", "eth0")])
def test_gloo_binds_loopback_on_one_machine_and_never_on_several(monkeypatch, on_this_machine, interface):
    addresses = {"lo": "127.0.0.1", "down0": "192.0.2.9", "eth0": "192.0.2.1"}
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=one)] for name, one in addresses.items()}
    stats = {name: SimpleNamespace(isup=name != "down0") for name in addresses}
    monkeypatch.setattr(process_group, "psutil", SimpleNamespace(net_if_addrs=found.copy, net_if_stats=stats.copy))
    with socket.create_server(("127.0.0.1", 0)) as rank_zero:
        where = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(rank_zero.getsockname()[1])}
        for name, value in (where | {"WORLD_SIZE": "4", "LOCAL_WORLD_SIZE": on_this_machine}).items():
            monkeypatch.setenv(name, value)
        assert process_group.gloo_interface() == interface
