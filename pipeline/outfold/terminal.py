"""What a run shows: plain lines, and on a terminal a progress bar as well."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from outfold.errors import inert
from outfold.search.effort import Deadline


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stdout` is looked up each time, because a progress bar swaps it to keep lines above itself.
        print(("Warning: " if record.levelno >= logging.WARNING else "") + inert(record.getMessage()), flush=True)


def show_log() -> None:
    logger = logging.getLogger("outfold")
    logger.handlers, logger.propagate = [_Lines()], False
    logger.setLevel(logging.INFO)


@contextmanager
def progress(title: str, total: int | None = None, deadline: Deadline | None = None) -> Iterator[Callable[[], None]]:
    """Yields a function that counts one of `total` steps. With a deadline, the bar follows the clock instead."""
    if not sys.stdout.isatty():
        yield lambda: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    timed, ended = deadline if deadline and deadline.exists else None, threading.Event()
    seconds = max(timed.left(), 0.1) if timed else None
    with Progress(TextColumn(title), BarColumn(), TimeRemainingColumn(), TextColumn("left"), transient=True) as bar:
        task = bar.add_task(title, total=seconds or total)

        def follow_clock() -> None:
            while timed and seconds and not ended.wait(0.3):
                bar.update(task, completed=seconds - timed.left())

        threading.Thread(target=follow_clock, daemon=True).start()
        try:
            yield (lambda: None) if timed else (lambda: bar.advance(task))
        finally:
            ended.set()
