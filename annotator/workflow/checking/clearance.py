"""Remembers that a study was free of unblinding findings, so that the next sending need not check all of it again."""

from contextlib import suppress

from annotator.model.bundled import source_hash
from annotator.model.errors import FileError
from annotator.store.file import File
from annotator.store.key import checked, deliveries, items

_KEY = "cleared"
_EARLIER_ITEMS = 200  # Checked again beside new ones, since what a system does steadily shows only over many items.


def state(file: File) -> dict[str, object]:
    """Return what a clearance would now be of: the last output, and all else that bears on the findings."""
    return {
        "last_output": checked.last_output(file),
        "basis": [source_hash(), items.systems(file), *checked.basis(file)],
    }


def holds(file: File) -> bool:
    """Tell whether the study was cleared just as it is now."""
    return bool(deliveries.kept(file, _KEY, None) == state(file))


def items_to_check(file: File) -> list[int] | None:
    """Return the items with outputs that came after the last clearance, and a sample of the others.

    Returns None if all items must be checked.
    """
    cleared = deliveries.kept(file, _KEY, None)
    if not cleared or cleared["basis"] != state(file)["basis"]:
        return None
    every = items.numbers(file)
    step = max(len(every) // _EARLIER_ITEMS, 1)
    return sorted({*every[::step], *checked.items_with_outputs_after(file, cleared["last_output"])})


def record(file: File, cleared: dict[str, object]) -> None:
    """Store a clearance. A study that cannot be written just now is checked again next time."""
    with suppress(FileError), file.writing():
        deliveries.keep(file, _KEY, cleared)
