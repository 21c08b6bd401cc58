"""A workbench for sequence models: train in PyTorch, answer in ONNX Runtime."""

from seqdeck.engine import __version__

__all__ = ["__version__"]
