"""Finds the packets, exports, releases and backups that still hold what is erased. It only reads them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from annotator.base.errors import AnnotatorError
from annotator.base.progress import advance
from annotator.browser import page_ids, return_file
from annotator.formats import encryption
from annotator.model.history import Holding, RemainingCopy
from annotator.store import browser_files, open_half
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.schema import BACKUP_OF, STUDY

_MOST_ENTRIES = 2000  # Of a folder beside the study. A larger one holds data.


@dataclass(frozen=True, slots=True)
class CopySearch:
    """How to tell, for each kind of file, whether it holds what is erased."""

    in_study: Callable[[File], bool]
    in_packet: Callable[[File], bool]
    ids: Collection[str]  # Of the rater or the tasks. A page holds what is erased if it has any of them.
    raters: Collection[str] | None  # Whose packets held it. None for everyone's.
    in_export: Callable[[str], bool]  # Given what was exported.
    sources: Collection[str]
    releases: Collection[int]  # The versions that held it.


def _folder_entries(folder: Path) -> list[Path]:
    """List a folder. A file, or a folder that cannot be read, has no entries."""
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _is_gone(path: Path) -> bool:
    try:
        return not path.exists()
    except OSError:
        return False


def _files_nearby(study: Path) -> Iterator[Path]:
    """Yield the files in the study's folder, and in the folders directly in it."""
    for path in _folder_entries(study.parent):
        inner = _folder_entries(path) or [path]
        if len(inner) <= _MOST_ENTRIES:
            yield from inner


def _is_in_browser_file(study: File, path: Path, search: CopySearch) -> bool:
    """Tell whether a file is a page of the study, or a page's return, that holds what is erased."""
    study_id = open_half.meta(study, "study")
    if browser_files.is_page(path):
        # A worked example is in the guideline of everyone's page.
        return page_ids.has_any(path, {study_id} if search.raters is None else search.ids)
    if not browser_files.is_page_return(path):
        return False
    with return_file.opened(path) as returned:
        return open_half.meta(returned, "study") == study_id and search.in_packet(returned)


def _holding(study: File, path: Path, search: CopySearch) -> Holding | None:
    """Return what kind of copy a file is, if it holds what is erased.

    A file is known by its content, whatever its name. One that cannot be read raises an error.
    """
    if not path.is_file() or path.samefile(study.path):
        return None
    file_format = format_of(path)
    if file_format is None:
        return Holding.PACKET if _is_in_browser_file(study, path, search) else None
    with closing(File.open(path, file_format, incoming=True)) as other:
        if open_half.meta(other, "study") != open_half.meta(study, "study"):
            return None
        if file_format in (STUDY, BACKUP_OF[STUDY.noun]):
            return Holding.BACKUP if search.in_study(other) else None
        return Holding.PACKET if search.in_packet(other) else None


def _packets_and_backups(study: File, search: CopySearch) -> Iterator[RemainingCopy]:
    known: dict[Path, str] = {}
    for action, verb in (("packet", "written"), ("collect", "collected")):
        for when, detail in ledger.details(study, action):
            if detail.get("path") and (search.raters is None or detail["rater"] in search.raters):
                known[Path(detail["path"])] = f"{verb} on {when[:10]}"
    for path in dict.fromkeys([*known, *_files_nearby(study.path.absolute())]):
        advance()
        try:
            if path in known and path.is_file() and encryption.mark_of(path):
                yield RemainingCopy(Holding.PACKET, path, "is sealed, and may hold it")
                continue
            kind = _holding(study, path, search)
        except (AnnotatorError, OSError):
            if path in known or path.suffix == ".packet":
                yield RemainingCopy(Holding.PACKET, path, "cannot be read, and may hold it")
            elif path.name.startswith(study.path.stem):
                yield RemainingCopy(Holding.BACKUP, path, "cannot be read, and may hold it")
            continue
        if kind:
            yield RemainingCopy(kind, path, "holds it")
        elif path in known and _is_gone(path):
            yield RemainingCopy(Holding.PACKET, path, f"{known[path]}, and no longer there")


def _exports(study: File, search: CopySearch) -> Iterator[RemainingCopy]:
    written = {
        Path(path): when
        for when, detail in ledger.details(study, "export")
        if detail.get("path") and search.in_export(detail["what"])
        for path in (detail["path"], *detail.get("beside", ()))
    }
    for path, when in written.items():
        state = "no longer there" if _is_gone(path) else "may hold it"
        yield RemainingCopy(Holding.EXPORT, path, f"written on {when[:10]}, and {state}")


def _releases(study: File, search: CopySearch) -> Iterator[RemainingCopy]:
    written = {
        Path(path): f"version {detail['version']}, written on {when[:10]}"
        for when, detail in ledger.details(study, "release")
        if detail["version"] in search.releases
        for path in (detail["path"], *detail.get("beside", ()))
    }
    for path, what in written.items():
        state = "no longer there" if _is_gone(path) else "may hold it"
        yield RemainingCopy(Holding.RELEASE, path, f"{what}, and {state}")


def find(study: File, search: CopySearch) -> tuple[RemainingCopy, ...]:
    """Return every file outside the study that holds, or may hold, what is erased."""
    copies = [*_packets_and_backups(study, search), *_exports(study, search), *_releases(study, search)]
    copies += [RemainingCopy(Holding.SOURCE, Path(name), "it was read from this file") for name in search.sources]
    for path in _folder_entries(study.path.parent):
        if path.name.startswith(f"{study.path.stem}.rejects"):
            copies.append(RemainingCopy(Holding.SOURCE, path.absolute(), "lists skipped rows, and may hold it"))
    return tuple(copies)
