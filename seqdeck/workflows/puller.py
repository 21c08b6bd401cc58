"""The process that pulls a model. It reports in JSON, an object a line, and `pull` starts it."""

import json
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.storage import discard
from seqdeck.export.bundle.pulled import Wanted


def main(job: dict[str, Any]) -> None:
    channel, folder = os.fdopen(os.dup(1), "w"), Path(job.pop("folder"))
    os.dup2(2, 1)  # what a library prints goes to the log

    def send(**message: object) -> None:
        print(json.dumps(message), file=channel, flush=True)

    def end_with_the_parent() -> None:
        os.read(0, 1)
        discard(folder)
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    try:
        from seqdeck.export.pulling.converting import convert

        wanted = Wanted(**job.pop("wanted"))
        manifest = convert(wanted, folder, lambda text, lasting: send(text=text, lasting=lasting), **job)
        send(made=manifest is not None)
    except (SeqdeckError, OSError) as error:
        send(error=str(error), usage=isinstance(error, UsageError))
    except Exception as error:  # an architecture's code can raise anything
        traceback.print_exc()
        send(error=f"Cannot pull it. transformers or PyTorch failed: {error!r:.400}", usage=False)
    os._exit(0)  # all is on disk, and PyTorch takes a second to tidy up


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
