"""Notes and progress, sent through `logging` so that the caller decides where they go."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqltree.masking import masked

NOTES = logging.getLogger("sqltree.notes")
PROGRESS = logging.getLogger("sqltree.progress")

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: chr(code).encode("unicode_escape").decode() for code in _CONTROLS}


def printable(text: str) -> str:
    """Users' text with the characters that steer a terminal written as escapes."""
    return text.translate(_ESCAPES)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def note(text: str, routine: bool = False) -> None:
    """Tell the user something that shaped the result. A program that fits in a loop does not see the routine ones."""
    NOTES.log(logging.INFO if routine else logging.WARNING, printable(masked(text)))


@contextmanager
def without_notes() -> Iterator[None]:
    """For work on rows that are not the user's."""
    was_disabled, NOTES.disabled = NOTES.disabled, True
    try:
        yield
    finally:
        NOTES.disabled = was_disabled


@contextmanager
def each_note_once() -> Iterator[None]:
    """For work that goes over the same rows more than once."""
    told: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_told = record.getMessage() in told
        told.add(record.getMessage())
        return not was_told

    NOTES.addFilter(is_new)
    try:
        yield
    finally:
        NOTES.removeFilter(is_new)


def progress(stage: str) -> None:
    """Name the step that is starting."""
    if PROGRESS.isEnabledFor(logging.INFO):
        PROGRESS.info(printable(masked(stage)))
