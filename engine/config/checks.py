"""Refusing a value that makes no sense."""

from seqdeck.engine.errors import UsageError


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise UsageError(f"{rule}.")
