"""The views that need hooks or gradients, in PyTorch. They are loaded when the first of them is asked for."""

from typing import TYPE_CHECKING, cast

import torch

from seqdeck.engine.models.base import Network
from seqdeck.engine.models.layers.own import Own
from seqdeck.engine.probing.inside.anatomy import Anatomy
from seqdeck.engine.probing.inside.own import OwnAnatomy
from seqdeck.engine.probing.inside.user_class import ClassAnatomy

if TYPE_CHECKING:
    from seqdeck.engine.models.adapter import Adapter


def anatomy_of(network: Network, threads: int | None = None) -> Anatomy:
    if threads:
        torch.set_num_threads(threads)
    if any(isinstance(part, Own) for part in network.children()):
        return ClassAnatomy(network)
    if not network.pretrained:
        return OwnAnatomy(network)
    from seqdeck.engine.probing.inside.pretrained import PretrainedAnatomy  # which loads transformers

    return PretrainedAnatomy(cast("Adapter", network))
