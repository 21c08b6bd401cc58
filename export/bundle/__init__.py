"""The folder that holds a model: its manifest, its card and its older formats."""
