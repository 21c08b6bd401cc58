import json
from pathlib import Path

import pytest

from seqdeck.engine.errors import UsageError
from seqdeck.tui.chat.saving import save


@pytest.mark.parametrize("name", ["view.png", "chat.PDF", "chat.html", "chat.md.gz"])
def test_a_format_that_is_not_written_is_refused(name):
    with pytest.raises(UsageError, match=r"cannot be saved as \.\w+\. End the name in \.md"):
        save([], Path(name))
    assert not Path(name).exists()


def test_a_json_file_is_one_document():
    save([], Path("chat.json"))
    assert json.loads(Path("chat.json").read_text()) == []
