"""Scripts that are run by hand, each as `python -m tests.tools.NAME`."""
