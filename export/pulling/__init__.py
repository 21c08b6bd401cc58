"""From a transformers model, on the hub or in a folder, to a bundle."""
