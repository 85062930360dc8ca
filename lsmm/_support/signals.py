"""Ending on a signal through an exception, so that files that are half written are removed on the way out."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

TERMINATION = tuple(each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP"))


@contextmanager
def handling(handler: Callable[[int, FrameType | None], None], *signals: signal.Signals) -> Iterator[None]:
    """Only the main thread can handle signals, and under `nohup` a hang-up stays ignored."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    muted = [each for each in signals if each.name == "SIGHUP" and signal.getsignal(each) == signal.SIG_IGN]
    earlier = {each: signal.signal(each, handler) for each in signals if in_main_thread and each not in muted}
    try:
        yield
    finally:
        for each, earlier_handler in earlier.items():
            signal.signal(each, earlier_handler)


@contextmanager
def exit_on(*signals: signal.Signals) -> Iterator[None]:
    """The first signal raises SystemExit, with the status that a shell would report for it."""
    received: list[int] = []

    def leave(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # a second one would break off the cleaning up
            raise SystemExit(128 + number)

    with handling(leave, *signals):
        yield
