"""Where the `seqdeck` command starts."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn


def main() -> NoReturn:
    gc.disable()  # imports make no garbage, and looking for it would be a tenth of a short command's time
    from seqdeck.tui.cli import main as cli

    gc.freeze()
    gc.enable()
    try:
        cli.main()
    except SystemExit as ending:
        with suppress(OSError):  # a command has flushed its results, and reported a failure to write them
            sys.stdout.flush()
        os._exit(int(ending.code or 0))  # tidying up would be a tenth of an answer's time, and a second after PyTorch


if __name__ == "__main__":
    main()
