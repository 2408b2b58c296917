"""Writes raters' packets and updates."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.base.errors import InputError
from annotator.base.files import replacing
from annotator.base.messages import Cure, Message
from annotator.base.words import count, listed, quoted
from annotator.lead.adjudication import feedback
from annotator.lead.core import settings
from annotator.lead.packets import browser_choice, packet_names, packet_options
from annotator.lead.packets.backlog import SendOptions
from annotator.lead.packets.batches import BatchWriter
from annotator.lead.packets.outbox import Outbox
from annotator.lead.packets.start_page import start_page
from annotator.model.packets import SEALED, Limits, Sent, is_page_name
from annotator.model.tasks import Rater, RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import deliveries, hubs, seats
from annotator.store.queue import Queue

if TYPE_CHECKING:
    from annotator.lead.packets.page_batches import PageBatchWriter

START_PAGE = "How to start.txt"

_ASSIGN_FIRST = Cure(
    "Give some out with `annotator assign` first.", window="Give some out with “Give out tasks” first."
)


def send_options(
    study: File, *, update: bool = False, since: int | None = None, batches: int | None = None
) -> SendOptions:
    """Combine what the lead asks for now with the study's standing limits and seal."""
    if batches is not None and (type(batches) is not int or batches < 1):
        raise InputError(f"{quoted(batches)} is no number of batches. Give 1 or more.")
    return SendOptions(
        limits=packet_options.limits(study),
        passphrase=packet_options.passphrase(study),
        update=update or since is not None,
        since=since,
        batches=batches or 0,
    )


def _notice_a_move(study: File) -> None:
    """Have every next update written if the study last sent from another path.

    It may be a copy, whose original has sent more since.
    """
    place = hashlib.sha256(os.fsencode(study.path.resolve())).hexdigest()[:16]
    if deliveries.kept(study, "sent from", place) != place:
        deliveries.outdate(study)
    deliveries.keep(study, "sent from", place)


def _writer_for(study: File, outbox: Outbox, rater: Rater, options: SendOptions) -> "BatchWriter | PageBatchWriter":
    if not browser_choice.uses_browser(study, rater):
        return BatchWriter(study, outbox, rater, options)
    from annotator.lead.packets.page_batches import PageBatchWriter  # Only here, since it loads every renderer.

    return PageBatchWriter(study, outbox, rater, options)


def _write(study: File, raters: dict[Path, Rater], options: SendOptions, sent: Sent, *, named: bool) -> None:
    """Write each rater's files, and add them to `sent`. `raters` are by the path of each one's first packet."""
    idle = []
    unsealed_writers = {}
    changing_form = []
    left_over = 0
    with study.writing():
        in_browser = [rater for rater in raters.values() if browser_choice.uses_browser(study, rater)]
        browser_choice.require_possible(study, in_browser)
        outbox = Outbox(study)
        _notice_a_move(study)
        feedback.prepare(study, {rater.id for rater in raters.values()})
        for path, rater in raters.items():
            writer = _writer_for(study, outbox, rater, options)
            files = writer.write(path, named=named)
            sent.files += files
            left_over += writer.left_over
            if not files:
                idle.append(rater.name)
            elif writer.backlog.changes_form:
                changing_form.append(rater.name)
            elif isinstance(writer, BatchWriter) and rater.kind is RaterKind.PERSON and not options.passphrase:
                unsealed_writers[rater.name] = writer
    if idle:
        sent.notices.append(f"Nothing is new for {', '.join(idle)}." if sent.files else "Nothing is new for anyone.")
    if left_over:
        sent.notices.append(f"Later batches will carry {count(left_over, 'task')}. Write them as updates.")
    if changing_form:
        sent.notices.append(
            f"The new files of {listed(changing_form, 8)} change between the app and the browser, and have only the "
            "work that you have collected. If there is more, collect it and write their packets again."
        )
    if alone := [name for name, writer in unsealed_writers.items() if writer.stands_alone]:
        sent.notices.append(
            f"{alone[0]} has had a packet, and must not save this one over it. "
            "Name a folder instead of a file to get a packet that joins theirs."
        )
    elif any(writer.joins for writer in unsealed_writers.values()):
        sent.notices.append("A file with “full” in its name joins its rater's packet when they open it.")
    unsealed = [path for path in raters if path.suffix != SEALED and path.exists()]
    if options.passphrase and unsealed:
        sent.notices.append(
            f"{unsealed[0]} is still there, and is not sealed. Delete such packets once they are collected."
        )


def _has_work(study: File, rater: Rater) -> bool:
    """Tell whether a rater needs a packet. Where intake answers decide who gets what, it may hold the form alone."""
    return bool(Queue(study, rater.id).after(0) or (rater.active and settings.load(study).requirements))


def _first_path(study: File, rater: Rater, folder: Path) -> Path:
    """Return the path of a rater's first file in a folder."""
    is_page = browser_choice.uses_browser(study, rater)
    return folder / (packet_names.page_of_rater(rater) if is_page else packet_names.of_rater(rater))


def write(
    study: File,
    rater: Rater,
    path: Path,
    options: SendOptions | None = None,
    *,
    is_folder: bool = False,
    browser: bool | None = None,
) -> Sent:
    """Write one rater's files: into a folder, or to a file of the lead's choice.

    `browser`, or else the ending of a file's name, changes whether the rater gets pages, now and later.
    """
    if not is_folder:
        browser = browser_choice.implied_by(path, browser)
    if options is None:
        options = send_options(study) if rater.kind is RaterKind.PERSON else SendOptions(Limits(), passphrase=None)
    if not options.update and not _has_work(study, rater):
        raise InputError(Message("{0} has no tasks. {1}", quoted(rater.name), _ASSIGN_FIRST))
    sent = Sent()
    with study.writing():
        if browser is not None:
            browser_choice.choose(study, rater, browser)
        first = _first_path(study, rater, path) if is_folder else path
        _write(study, {first: rater}, options, sent, named=not is_folder)
    return sent


def write_all(study: File, folder: Path, options: SendOptions, *, browser: bool | None = None) -> Sent:
    """Write the files of the whole team into a folder, with the page on how to start.

    `browser` changes whether everyone gets pages, now and later.
    """
    if is_page_name(folder) and not folder.is_dir():
        raise InputError(f"{folder} would be one page, which is for one rater. Name the rater, or name a folder.")
    spares = seats.spares(study)
    team = [
        rater for rater in open_half.raters(study) if (rater.active or rater.id in spares) and _has_work(study, rater)
    ]
    if not team and hubs.exists(study):
        raise InputError("This study gives out its tasks through its hub. Invite raters to that, or remove it first.")
    if not team:
        raise InputError(Message("No one has tasks yet. {0}", _ASSIGN_FIRST))
    sent = Sent()
    with study.writing():
        if browser is not None:
            browser_choice.choose(study, None, browser)
        raters = {_first_path(study, rater, folder): rater for rater in team}
        study.at_commit.enter_context(_adding_start_page(study, folder, sent, list(raters)))
        _write(study, raters, options, sent, named=False)
    return sent


@contextmanager
def _adding_start_page(study: File, folder: Path, sent: Sent, first_paths: list[Path]) -> Iterator[None]:
    """Write the page on how to start after the block, if that has put files into the folder."""
    yield
    are_pages = [is_page_name(path) for path in first_paths]
    text = start_page(settings.load(study).form.title, app=not all(are_pages), browser=any(are_pages)).encode()
    page = folder / START_PAGE
    if sent.files and not (page.is_file() and page.read_bytes() == text):
        with replacing(page) as scratch:
            scratch.write_bytes(text)
