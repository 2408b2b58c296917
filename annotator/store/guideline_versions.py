"""The ids of a guideline's versions.

A restored study gives out a version number again, for another text, but never an id. A packet numbers the versions
as its sender last did. One that the sender no longer has stays under a negative number, for the work done under it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from annotator.store.file import File


class GuidelineVersion(NamedTuple):
    number: int
    id: str
    text: str = ""  # Empty where the reader has it already, or needs none.
    created: str = ""


def every(file: File) -> list[GuidelineVersion]:
    """Return all versions, oldest first."""
    return [
        GuidelineVersion(*row)
        for row in file.rows("SELECT version, id, text, created FROM guidelines ORDER BY version")
    ]


def ids(file: File) -> dict[int, str]:
    """Return the id of each version by its number, oldest first."""
    return dict(file.rows("SELECT version, id FROM guidelines ORDER BY version"))


def current_id(file: File) -> str:
    """Return the id of the latest version."""
    return str(file.value("SELECT id FROM guidelines ORDER BY version DESC LIMIT 1"))


def number_of(file: File, version_id: str) -> int | None:
    """Return the number that a version has in this file, if the file has it."""
    number: int | None = file.value("SELECT version FROM guidelines WHERE id = ?", version_id)
    return number


def translation(source: File, study: File) -> dict[int | None, int | None]:
    """Map each version number of another file to the study's number for it, or to None where the study lacks it."""
    own_numbers = {version_id: number for number, version_id in ids(study).items()}
    numbers: dict[int | None, int | None] = {None: None}
    for number, version_id in ids(source).items():
        numbers[number] = own_numbers.get(version_id)
    return numbers


def add(file: File, version: GuidelineVersion) -> None:
    """Store a version under its own number."""
    file.run("INSERT INTO guidelines (version, id, text, created) VALUES (?, ?, ?, ?)", *version)


def copy_ids(source: File, target: File) -> None:
    """Store each version of `source` in `target`, without its text."""
    for number, version_id in ids(source).items():
        add(target, GuidelineVersion(number, version_id))


def ensure(packet: File, version_id: str) -> int:
    """Return the packet's number for a version. One that it lacks is noted under a negative number."""
    number = number_of(packet, version_id)
    if number is None:
        number = _unused_negative_number(packet)
        add(packet, GuidelineVersion(number, version_id))
    return number


def follow(packet: File, versions: Sequence[GuidelineVersion]) -> None:
    """Give a packet the versions of its sender, under the sender's numbers."""
    wanted_numbers = {version.id: version.number for version in versions}
    for number, version_id in ids(packet).items():
        if number > 0 and wanted_numbers.get(version_id) != number:
            _renumber(packet, number, _unused_negative_number(packet))
    for version in versions:
        held_number = number_of(packet, version.id)
        if held_number is None:
            add(packet, version)
        elif held_number != version.number:
            _renumber(packet, held_number, version.number)
        if version.text:
            packet.run("UPDATE guidelines SET text = ? WHERE version = ?", version.text, version.number)


def _unused_negative_number(packet: File) -> int:
    return min(packet.value("SELECT min(version) FROM guidelines") or 0, 0) - 1


def _renumber(packet: File, old: int, new: int) -> None:
    """Give a version another number, in the judgments and rulings that were made under it too."""
    packet.run(
        "INSERT INTO guidelines (version, id, text, created) SELECT ?, id, text, created FROM guidelines "
        "WHERE version = ?",
        new,
        old,
    )
    for table in ("judgments", "rulings"):
        packet.run(f"UPDATE {table} SET guideline = ? WHERE guideline = ?", new, old)
    packet.run("DELETE FROM guidelines WHERE version = ?", old)
