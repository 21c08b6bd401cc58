"""The German-to-English model."""
