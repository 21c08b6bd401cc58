"""What a model is and how it learns. Nothing in this package prints."""

__version__ = "0.4.0"
