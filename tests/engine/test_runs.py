from concurrent.futures import ThreadPoolExecutor

from engine import events
from engine.runs import Run


def test_a_reader_gets_each_event_once_and_whole_while_they_are_written_in_pieces():
    run, told = Run.claim("run", task="reverse"), [events.Noted(text=f"note {number}") for number in range(3000)]
    content = "".join(map(events.to_line, told)).encode()

    def write():
        with (run.folder / "events.jsonl").open("ab", buffering=0) as file:
            for start in range(0, len(content), 7):
                file.write(content[start : start + 7])

    with ThreadPoolExecutor(1) as pool:
        writing, heard = pool.submit(write), []
        while not writing.done():
            heard += run.read_on()
    assert heard + run.read_on() == told
