import seqdeck.export.graphs  # noqa: F401 (it quietens PyTorch, if it comes first)
