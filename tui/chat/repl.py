"""The line front of the conversation, on prompt-toolkit."""

import base64
import sys
from collections.abc import Iterable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from rich.live import Live

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.run import Run
from seqdeck.engine.text.lines import LONGEST_LINE, arriving_lines
from seqdeck.tui.chat import rendering
from seqdeck.tui.chat.commands import about, completions, respond
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.input_history import InputHistory
from seqdeck.tui.chat.replies import Clear, Copy, Follow, Quit, Replies, Show
from seqdeck.tui.chat.words import last_word
from seqdeck.tui.terminal.printing import printable, say
from seqdeck.tui.terminal.styled import Trimmed, console, text
from seqdeck.tui.views import remarks, run_text
from seqdeck.tui.views.live_runs import tell_of_live_runs


class _Completer(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        for choice in completions(typed):
            yield Completion(choice, -len(last_word(typed)), display_meta=about(typed, choice))


class Repl:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._console = console()
        self._training: Run | None = None

    def run(self) -> None:
        typing = sys.stdin.isatty()
        if typing:
            self._console.print(rendering.welcome("Tab completes, /help lists the commands, Ctrl-D leaves."), "")
            self._play(self._conversation.wake())
        for entry in self._typed() if typing else self._piped():
            if not self._play(respond(self._conversation, entry)):
                break
            if typing and entry.strip():
                self._console.print()
        tell_of_live_runs()

    def _piped(self) -> Iterator[str]:
        for lines in arriving_lines(sys.stdin.buffer, longest=LONGEST_LINE):  # type: ignore[arg-type]
            yield from lines

    def _typed(self) -> Iterator[str]:
        history = InputHistory()
        if history.warning:
            say(history.warning)
        session: PromptSession[str] = PromptSession(
            history=InMemoryHistory(history.entries),
            completer=_Completer(),
            auto_suggest=AutoSuggestFromHistory(),
            bottom_toolbar=self._status,
            reserve_space_for_menu=5,
        )
        while True:
            prompt = [("bold ansicyan", f"{self._conversation.task.name}> ")]
            try:
                entry = session.prompt(prompt, refresh_interval=1 if self._training else 0)  # type: ignore[arg-type]
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            history.add(entry)
            yield entry

    def _status(self) -> str:
        chat = self._conversation
        parts = [remarks.model_name(chat.model_name), chat.provider, remarks.search(chat.task, chat.search)]
        if self._training:
            try:
                self._training.refresh()
                parts.append(run_text.glance(self._training))
            except SeqdeckError:
                self._training = None
        return printable(" " + " · ".join(filter(None, parts)))

    def _play(self, replies: Replies) -> bool:
        """Carry out the replies; Ctrl-C abandons them. Returns whether to go on."""
        live, draft = Live(console=self._console, auto_refresh=False, transient=True), None
        try:
            for reply in replies:
                if isinstance(reply, Show) and reply.draft:
                    if self._console.is_interactive:
                        live.start()
                        live.update(draft := reply.content, refresh=True)
                    continue
                live.stop()
                live, draft = Live(console=self._console, auto_refresh=False, transient=True), None
                match reply:
                    case Show():
                        self._console.print(Trimmed(reply.content))
                    case Copy() if self._console.is_terminal:
                        print(f"\x1b]52;c;{base64.b64encode(reply.text.encode()).decode()}\a", end="", flush=True)
                    case Follow():
                        self._training = reply.run
                    case Clear():
                        self._console.clear()
                    case Quit():
                        return False
        except KeyboardInterrupt:
            live.stop()
            self._console.print(draft or "", text("Cancelled.", "dim"), sep="\n")
        except SeqdeckError as error:
            self._console.print(rendering.problem(error))
        finally:
            live.stop()
        return True
