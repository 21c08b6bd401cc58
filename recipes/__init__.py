"""The scripts that make the shipped models. They are not part of the package."""
