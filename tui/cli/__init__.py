"""The `seqdeck` command."""
