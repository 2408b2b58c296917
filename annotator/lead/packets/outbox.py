"""Puts packet files in their places: only when blind, only once their keys are backed up, and never over work."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import move_into_place, scratch_beside
from annotator.base.messages import joined
from annotator.base.progress import to_the_end
from annotator.base.words import count, listed
from annotator.browser import page_ids
from annotator.formats import encryption
from annotator.lead.backups import backup_schedule
from annotator.lead.checks.api import Checks
from annotator.model.tasks import Rater
from annotator.store import browser_files, case_briefs, connections, intakes, judgments, open_half, packet_writer
from annotator.store.file import File
from annotator.store.key import ledger, page_records
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import PACKET
from annotator.store.sent_contents import SentContents


def sent_sealed(study: File, mark: str) -> bool:
    """Tell whether a sealed file is one that the study wrote, so that it holds no one's work."""
    return any(detail.get("seal") == mark for _, detail in ledger.details(study, "packet"))


def check_place(study: File, path: Path, rater: Rater) -> bool:
    """Refuse a path unless it is free, or has a packet of this study with no work that the study lacks.

    Returns whether the packet there has drafts.
    """
    return _is_open_packet(study, path) and _check_work(study, path, rater)


def sha256_of(path: Path) -> str:
    """Return the hash of a file, or nothing if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def check_page_place(study: File, path: Path, rater: Rater) -> None:
    """Refuse a path unless it is free, or has a page just as the study wrote it for this rater."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    own_pages = {page.sha256 for page in page_records.written(study, rater.id)}
    if not (path.is_file() and browser_files.is_page(path) and sha256_of(path) in own_pages):
        raise FileError(f"{path} exists, and is not this study's page for {rater.name}. Choose another name.")


def check_no_other_study(study: File, first: Path) -> None:
    """Refuse a folder in which a rater's packet is of another study, since the rater would go on in that one."""
    own_id = open_half.meta(study, "study")
    is_foreign = False
    with suppress(FileError):
        if first.is_file() and browser_files.is_page(first):
            is_foreign = not page_ids.has_any(first, {own_id})
        else:
            with closing(File.open(first, PACKET, checked=False)) as packet:
                is_foreign = open_half.meta(packet, "study") != own_id
    if is_foreign:
        raise FileError(f"{first} is a packet of another study. Choose another folder.")


def _is_open_packet(study: File, path: Path) -> bool:
    """Tell whether someone could be working in the file at a path. Refuse any file that the study did not write."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return False
    if path.is_file() and (mark := encryption.mark_of(path)):
        if sent_sealed(study, mark):
            return False
        raise FileError(f"{path} is sealed, and this study did not write it. Choose another name.")
    if path.is_dir() or connections.format_of(path) is not PACKET:
        raise FileError(f"{path} exists and is not a packet. Choose another name.")
    return True


def _check_work(study: File, path: Path, rater: Rater) -> bool:
    """Refuse a packet with work that the study lacks, and return whether it has drafts to keep."""
    with closing(File.open(path, PACKET, incoming=True)) as old:
        if open_half.meta(old, "study") != open_half.meta(study, "study"):
            raise FileError(f"{path} is a packet of another study. Choose another name.")
        erased = Tombstones(study)
        if erased.has(TombstoneKind.RATER, str(open_half.meta(old, "rater"))):
            return False
        has_drafts = packet_writer.has_drafts(old)
        if has_drafts and open_half.meta(old, "rater") != rater.id:
            raise FileError(f"{path} holds another rater's drafts. Choose another name.")
        if work := _uncollected_work(study, old, erased):
            raise FileError(f"{path} holds {work} that the study lacks. Collect it first, or choose another name.")
        return has_drafts


def _uncollected_work(study: File, packet: File, erased: Tombstones) -> str:
    """Describe the work in a packet that the study lacks, if there is any."""
    judged = sum(
        not all(judgments.exists(study, judgment.id) for judgment in judgments.of_task(packet, task))
        for task in judgments.judged_tasks(packet)
        if not erased.has(TombstoneKind.TASK, task)
    )
    if judged:
        return count(judged, "judgment")
    ruled = sum(
        not all(case_briefs.has_ruling(study, ruling.id) for ruling in case_briefs.rulings(packet, task))
        for task in case_briefs.worked_on(packet)
        if not erased.has(TombstoneKind.TASK, task)
    )
    if ruled:
        return count(ruled, "ruling")
    if not all(intakes.exists(study, intake.id) for intake in intakes.every(packet)):
        return "an intake form"
    return ""


@dataclass
class Outgoing:
    """A file that waits for its place."""

    path: Path
    rater: Rater
    passphrase: str | None
    detail: dict[str, object]  # For the history.
    is_page: bool = False
    # Each is called in a transaction of the study.
    when_placed: list[Callable[[], object]] = field(default_factory=list)
    when_failed: list[Callable[[], object]] = field(default_factory=list)


class Outbox:
    """The files that one transaction of the study sends. They appear after it is committed."""

    def __init__(self, study: File) -> None:
        Checks(study).require_blind()
        self._study = study
        self.contents = SentContents(study)  # For all the raters.
        self._waiting: list[tuple[Outgoing, Path]] = []  # Each with its scratch file.
        self._scratch_files = study.at_commit.enter_context(ExitStack())
        study.at_commit.enter_context(self._delivering())

    @contextmanager
    def writing(self, outgoing: Outgoing, *, small: bool = False) -> Iterator[File]:
        """Give a new packet to fill, which is sealed if `outgoing` has a passphrase."""
        scratch = self._scratch_files.enter_context(scratch_beside(outgoing.path))
        detail = dict(outgoing.detail)
        if outgoing.passphrase:
            with encryption.scratch_file() as plain:
                with File.create(plain, PACKET, small=small) as packet:
                    yield packet
                encryption.seal(plain, scratch, outgoing.passphrase)
            detail["seal"] = encryption.mark_of(scratch)
        else:
            with File.fill(outgoing.path, PACKET, scratch, small=small) as packet:
                yield packet
        self._add(outgoing, scratch, detail)

    @contextmanager
    def writing_page(self, outgoing: Outgoing) -> Iterator[Path]:
        """Give a scratch file to write a page to."""
        scratch = self._scratch_files.enter_context(scratch_beside(outgoing.path))
        yield scratch
        self._add(outgoing, scratch, outgoing.detail)

    def _add(self, outgoing: Outgoing, scratch: Path, detail: dict[str, object]) -> None:
        """Enter a finished file in the history, and let it wait for the commit."""
        study = self._study
        event = ledger.record(study, "packet", rater=outgoing.rater.name, path=str(outgoing.path.absolute()), **detail)
        outgoing.when_failed.append(lambda: ledger.strike(study, event))
        self._waiting.append((outgoing, scratch))

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        yield
        if self._waiting:
            with to_the_end():
                self._deliver()

    def _deliver(self) -> None:
        """Back the keys up, put each file in its place, and record which of them got there."""
        raters = {outgoing.rater.id for outgoing, _ in self._waiting}
        placed: list[Path] = []
        failures: dict[str, FileError] = {}  # By the rater's name.
        try:
            backup_schedule.secure_keys(self._study, raters)
            for outgoing, scratch in self._waiting:
                if outgoing.rater.name in failures:  # A later batch is of no use without the one before it.
                    continue
                try:
                    self._place(outgoing, scratch)
                except FileError as error:
                    failures[outgoing.rater.name] = error
                else:
                    placed.append(outgoing.path)
        finally:
            self._record(set(placed))
        with suppress(FileError):  # The keys are safe already. This only tells the backup which files appeared.
            backup_schedule.secure_keys(self._study, raters, carried=False)
        if failures:
            first_failure = next(iter(failures.values()))
            sentences = [str(first_failure), f"What was due to {listed(failures, 8)} is still unsent."]
            if placed:
                sentences.append(f"These files were written: {listed((path.name for path in placed), 8)}.")
            raise FileError(joined(sentences))

    def _place(self, outgoing: Outgoing, scratch: Path) -> None:
        """Move a file into place. A packet that lies there is locked from the last look at it until it is gone."""
        path = outgoing.path
        if outgoing.is_page:
            check_page_place(self._study, path, outgoing.rater)
        if outgoing.is_page or not _is_open_packet(self._study, path):
            move_into_place(scratch, path)
            return
        with connections.keeping_writers_out(path):
            if _check_work(self._study, path, outgoing.rater) and not outgoing.passphrase:
                with (
                    closing(File.open(path, PACKET, incoming=True)) as old,
                    closing(File.open(scratch, PACKET)) as new,
                    new.writing(),
                ):
                    packet_writer.carry_drafts(old, new)
            move_into_place(scratch, path)

    def _record(self, placed: set[Path]) -> None:
        with self._study.writing():
            for outgoing, _ in self._waiting:
                for step in outgoing.when_placed if outgoing.path in placed else outgoing.when_failed:
                    step()
