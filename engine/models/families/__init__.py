"""One file a family, each with a `Network`."""
