"""Where the `seqdeck` command starts."""

import gc
from typing import NoReturn


def main() -> NoReturn:
    gc.disable()  # imports make no garbage, and looking for it would be a tenth of a short command's time
    from seqdeck.tui.cli import main as cli

    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
