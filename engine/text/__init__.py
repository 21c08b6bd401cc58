"""Text: from bytes to lines, and what is done to it before and after a model."""
