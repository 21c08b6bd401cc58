"""Loading a corpus for a command, with a progress bar if it must be downloaded."""

from seqdeck.engine.data.corpora.base import Corpus
from seqdeck.engine.data.examples import Splits
from seqdeck.tui.views.follow import progress_bar


def load_corpus(corpus: Corpus) -> Splits:
    with progress_bar() as bar:
        task = bar.add_task(f"Downloading {corpus.name}", total=1, visible=False)
        return corpus.load(lambda share: bar.update(task, completed=share, visible=True, refresh=True))
