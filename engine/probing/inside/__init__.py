"""The views that need hooks or gradients, in PyTorch. They are loaded when the first of them is asked for."""

import torch

from seqdeck.engine.models.base import Network
from seqdeck.engine.models.layers.own import Own
from seqdeck.engine.probing.inside.anatomy import Anatomy
from seqdeck.engine.probing.inside.own import OwnAnatomy
from seqdeck.engine.probing.inside.user_class import ClassAnatomy


def anatomy_of(network: Network, threads: int | None = None) -> Anatomy:
    if threads:
        torch.set_num_threads(threads)
    if any(isinstance(part, Own) for part in network.children()):
        return ClassAnatomy(network)
    return OwnAnatomy(network)
