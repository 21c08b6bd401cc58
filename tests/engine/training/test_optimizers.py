import pytest
import torch

from seqdeck.engine import models
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import Characters
from seqdeck.engine.training.device import choose
from seqdeck.engine.training.optimizers import Optimizers


@pytest.mark.parametrize("optimizer", ["muon", "adamw", "sgd"])
def test_with_no_gradient_the_matrices_decay_and_the_vectors_stay(optimizer):
    settings = TASKS["reverse"].preset("tiny").settings.changed([f"optimizer={optimizer}", "weight_decay=0.5"])
    network = models.build(settings, Characters.fit(["abc"]))
    before = [weight.detach().clone() for weight in network.parameters()]
    for weight in network.parameters():
        weight.grad = torch.zeros_like(weight)
    optimizers = Optimizers(network, settings.training, choose("cpu", 1))
    optimizers.rate.fill_(0.1)
    optimizers.step()
    for old, new in zip(before, network.parameters(), strict=True):
        torch.testing.assert_close(new.detach(), old * (0.95 if old.ndim > 1 else 1))
