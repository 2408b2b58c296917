"""Finds the packets, exports, releases and backups that still hold what is erased. It only reads them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from annotator.base.errors import AnnotatorError
from annotator.base.progress import advance
from annotator.formats import encryption
from annotator.model.history import Holding, RemainingCopy
from annotator.store import open_half
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.schema import BACKUP_OF, STUDY

_PAGE = 512  # The size of a SQLite file is a multiple of it.
_MOST_ENTRIES = 2000  # Of a folder beside the study. A larger one holds data.


@dataclass(frozen=True, slots=True)
class Sought:
    in_study: Callable[[File], bool]
    in_packet: Callable[[File], bool]
    raters: Collection[str] | None  # Whose packets held it. None for everyone's.
    in_export: Callable[[str], bool]  # Given what was exported.
    sources: Collection[str]
    releases: Collection[int]  # The versions that held it.


def _entries(folder: Path) -> list[Path]:
    """Nothing, of a file or of a folder that cannot be read."""
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _is_gone(path: Path) -> bool:
    try:
        return not path.exists()
    except OSError:
        return False


def _beside(study: Path) -> Iterator[Path]:
    """In the study's folder, and in the folders directly in it."""
    for path in _entries(study.parent):
        inner = _entries(path) or [path]
        yield from inner if len(inner) <= _MOST_ENTRIES else ()


def _holding(study: File, path: Path, sought: Sought) -> Holding | None:
    """A file is known by its content, whatever its name. Raises if it cannot be read."""
    if not path.is_file() or path.stat().st_size % _PAGE or path.samefile(study.path):
        return None
    if (form := format_of(path)) is None:
        return None
    with closing(File.open(path, form, incoming=True)) as other:
        if open_half.meta(other, "study") != open_half.meta(study, "study"):
            return None
        if form in (STUDY, BACKUP_OF[STUDY.noun]):
            return Holding.BACKUP if sought.in_study(other) else None
        return Holding.PACKET if sought.in_packet(other) else None


def _packets_and_backups(study: File, sought: Sought) -> Iterator[RemainingCopy]:
    known: dict[Path, str] = {}
    for action, verb in (("packet", "written"), ("collect", "collected")):
        for when, detail in ledger.details(study, action):
            if detail.get("path") and (sought.raters is None or detail["rater"] in sought.raters):
                known[Path(detail["path"])] = f"{verb} on {when[:10]}"
    for path in dict.fromkeys([*known, *_beside(study.path.absolute())]):
        advance()
        try:
            if path in known and path.is_file() and encryption.mark_of(path):
                yield RemainingCopy(Holding.PACKET, path, "is sealed, and may hold it")
                continue
            kind = _holding(study, path, sought)
        except (AnnotatorError, OSError):
            if path in known or path.suffix == ".packet" or path.name.startswith(study.path.stem):
                kind = Holding.PACKET if path in known or path.suffix == ".packet" else Holding.BACKUP
                yield RemainingCopy(kind, path, "cannot be read, and may hold it")
            continue
        if kind:
            yield RemainingCopy(kind, path, "holds it")
        elif path in known and _is_gone(path):
            yield RemainingCopy(Holding.PACKET, path, f"{known[path]}, and no longer there")


def _exports(study: File, sought: Sought) -> Iterator[RemainingCopy]:
    written = {
        Path(path): when
        for when, detail in ledger.details(study, "export")
        if detail.get("path") and sought.in_export(detail["what"])
        for path in (detail["path"], *detail.get("beside", ()))
    }
    for path, when in written.items():
        state = "no longer there" if _is_gone(path) else "may hold it"
        yield RemainingCopy(Holding.EXPORT, path, f"written on {when[:10]}, and {state}")


def _releases(study: File, sought: Sought) -> Iterator[RemainingCopy]:
    written = {
        Path(path): f"version {detail['version']}, written on {when[:10]}"
        for when, detail in ledger.details(study, "release")
        if detail["version"] in sought.releases
        for path in (detail["path"], *detail.get("beside", ()))
    }
    for path, what in written.items():
        yield RemainingCopy(
            Holding.RELEASE, path, f"{what}, and {'no longer there' if _is_gone(path) else 'may hold it'}"
        )


def find(study: File, sought: Sought) -> tuple[RemainingCopy, ...]:
    found = [*_packets_and_backups(study, sought), *_exports(study, sought), *_releases(study, sought)]
    found += [RemainingCopy(Holding.SOURCE, Path(name), "it was read from this file") for name in sought.sources]
    rejects = (one for one in _entries(study.path.parent) if one.name.startswith(f"{study.path.stem}.rejects"))
    found += [RemainingCopy(Holding.SOURCE, one.absolute(), "lists skipped rows, and may hold it") for one in rejects]
    return tuple(found)
