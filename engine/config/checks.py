"""Refusing a value that makes no sense."""

from engine.errors import UsageError


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise UsageError(f"{rule}.")
