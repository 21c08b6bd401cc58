"""A run: what was asked of it, its folder, its events and whether it is alive."""
