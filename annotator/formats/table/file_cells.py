"""Recognises cells that hold only a file's path or address, and tells the lead about those of videos."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from annotator.base.messages import Message
from annotator.base.words import listed
from annotator.formats.table import folder
from annotator.media import video
from annotator.model.settings import Kind
from annotator.model.sources import Batch, TableFile

LONGEST = 2000  # Characters. A signed address is long.
_ENDING = re.compile(r"\.[a-zA-Z0-9]{1,8}$")
_ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]{0,15}://([^\s?#]*)\S*")
_MOST_WORDS = 4  # In one part of a path, as in "Model A (final)".


@dataclass(frozen=True, slots=True)
class NamedFile:
    """The file that a cell names."""

    path: PurePosixPath  # Of an address, it starts with the host.
    is_address: bool
    on_disk: Path | None  # If there is such a file.

    @property
    def ending(self) -> str:
        return self.path.suffix[1:].lower()

    @property
    def has_folder(self) -> bool:
        return len(self.path.parts) > 1

    @property
    def is_video(self) -> bool:
        """Whether it has a video's ending. If the file can be read and holds only sound, it is none."""
        return video.is_named_as_video(self.path) and not (self.on_disk and video.is_only_sound(self.on_disk))


def _on_disk(path: PurePosixPath, data_folder: Path) -> Path | None:
    if path.root == "//":  # Windows would look for it on the network.
        return None
    try:
        return data_folder / path if (data_folder / path).is_file() else None
    except (OSError, ValueError):  # No file can have such a name.
        return None


def named_file(cell: str, data_folder: Path) -> NamedFile | None:
    """Return the file that a cell names, if it holds nothing else. A sentence that ends in a path names none."""
    if len(cell) > LONGEST or "." not in cell or "\n" in (text := cell.strip()):
        return None
    if "://" in text:
        address = _ADDRESS.fullmatch(text)
        path = PurePosixPath(address[1] if address else "")
        return NamedFile(path, True, None) if len(path.parts) > 1 and _ENDING.search(path.name) else None
    if not _ENDING.search(text[-9:]) or "\0" in text:
        return None
    path = PurePosixPath(text.replace("\\", "/"))
    if not path.suffix[1:].strip("0123456789"):  # A number, such as 3.14.
        return None
    on_disk = _on_disk(path, data_folder)
    reads_as_words = " " in path.parts[0] or any(len(part.split()) > _MOST_WORDS for part in path.parts)
    return NamedFile(path, False, on_disk) if on_disk or not reads_as_words else None


def _first_video(cells: Sequence[object], data_folder: Path) -> NamedFile | None:
    """Return the first file of a column in which most cells have the name of a video."""
    values = [value for cell in cells for value in (cell.values() if isinstance(cell, dict) else [cell]) if value]
    files = [named_file(value, data_folder) for value in values if isinstance(value, str)]
    videos = [file for file in files if file and video.is_named_as_video(file.path)]
    return videos[0] if 2 * len(videos) > len(values) else None


def with_videos_noted(batch: Batch, cells: Mapping[str, Sequence[object]]) -> Batch:
    """Return a batch with a note on its columns of videos. One of MP4 files that hold only sound becomes audio."""
    data_folder = TableFile(batch.paths[0]).folder
    columns = []
    of_videos = []
    for column in batch.columns:
        first = _first_video(cells[column.name], data_folder)
        if first and first.is_video:
            of_videos.append(column.name)
        columns.append(replace(column, kind=Kind.AUDIO) if first and not first.is_video else column)
    notes = [Message("Raters cannot be shown {0}. {1}", listed(of_videos, 4), video.UNSUPPORTED)] if of_videos else []
    return replace(batch, columns=tuple(columns), notes=(*notes, *batch.notes))


def with_video_files_noted(batches: list[Batch], given: Sequence[Path]) -> list[Batch]:
    """Return the batches with a note on the first, if the folders that the user gave hold videos besides."""
    if any(video.UNSUPPORTED in note for batch in batches for note in batch.notes):
        return batches
    notes = [note for path in given if path.is_dir() for note in folder.video_notes(path)]
    return [replace(batches[0], notes=(*batches[0].notes, *notes)), *batches[1:]] if notes else batches
