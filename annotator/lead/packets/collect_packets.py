"""Finds the files that bring work back, opens each, and has its work taken in one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import AnnotatorError, FileError, PassphraseError
from annotator.browser import return_file
from annotator.formats import encryption
from annotator.lead.packets import outbox, packet_merge, packet_options, study_merge
from annotator.lead.packets.collect_rulings import RefusedPacketError
from annotator.model.experts import RulingsReceipt
from annotator.model.packets import SEALED, PacketKind
from annotator.model.results import Collected, Receipt
from annotator.questions.form import Form
from annotator.rater import open_packet
from annotator.store import browser_files, open_half, packet_headers, returns
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.key import deliveries
from annotator.store.schema import PACKET, STUDY


def collect(study: File, form: Form, paths: Iterable[Path]) -> Collected:
    """Take in packets, returns, folders of them, and other copies of the study."""
    receipts: list[Receipt | None] = []
    for path in paths:
        if not path.is_dir():
            working_copy = _joined_to(path)
            receipts.append(take(study, form, working_copy, working_copy, passing=False))
            continue
        in_folder = [take(study, form, file, file, passing=True) for file in packets_in(path)]
        if not any(in_folder):
            message = f"{path} holds no .packet file with work. Choose the folder that they came back to."
            if copy := next(path.glob("*.study"), None):
                message = f"{path} holds no .packet file with work. To collect a copy of the study, name it: {copy}"
            in_folder = [Receipt(path, refusal=message)]
        receipts += in_folder
    return Collected(tuple(_with_tasks_still_out(study, [receipt for receipt in receipts if receipt])))


def _with_tasks_still_out(study: File, receipts: list[Receipt]) -> Iterator[Receipt]:
    """Yield the receipts. That of a rater from whom nothing new came says how many tasks they still have out."""
    heard_from = {receipt.rater for receipt in receipts if receipt.is_news}
    silent = {rater.name: rater.id for rater in open_half.raters(study) if rater.name not in heard_from}
    for receipt in receipts:
        if receipt.rater in silent and not (receipt.remarkable or isinstance(receipt, RulingsReceipt)):
            yield replace(receipt, still_out=deliveries.count_out(study, silent.pop(receipt.rater)))
        else:
            yield receipt


def _joined_to(path: Path) -> Path:
    """Return the packet beside a later whole packet, in which opening that one has its rater work; or else `path`."""
    with suppress(FileError), closing(File.open(path, PACKET, checked=False)) as packet:
        if open_packet.is_to_be_joined(packet):
            return open_packet.working_copy(packet_headers.read(packet), sorted(path.parent.glob("*.packet"))) or path
    return path


def packets_in(folder: Path) -> Iterator[Path]:
    """Yield the packet files in a folder and in those below it."""
    # Names with a leading dot are what macOS and unfinished copies leave behind.
    for path in sorted(folder.rglob("*")):
        ending = path.suffix.lower()
        is_named_so = ending == ".packet" or (ending == SEALED and ".packet" in path.name)
        if not path.name.startswith(".") and (is_named_so or _is_renamed_page_return(path)):
            yield path


def _is_renamed_page_return(path: Path) -> bool:
    """Tell whether a file is a page's return to which a browser or a mail program has given another ending."""
    name = path.name.lower()
    with suppress(FileError):
        return ("packet" in name or "return" in name) and path.is_file() and browser_files.is_page_return(path)
    return False


def open_incoming(path: Path, location: Path) -> AbstractContextManager[File]:
    """Open an unsealed packet or return, whose bytes are at `location`. A page's return becomes an ordinary one."""
    if browser_files.is_page_return(location):
        return return_file.opened(path, location)
    return closing(File.open(path, PACKET, incoming=True, location=location))


def take(study: File, form: Form, path: Path, location: Path, *, passing: bool) -> Receipt | None:
    """Do as `take_or_raise`, but return a refusal as a receipt."""
    try:
        return take_or_raise(study, form, path, location, passing=passing)
    except AnnotatorError as error:
        return refused(path, error)


def take_or_raise(study: File, form: Form, path: Path, location: Path, *, passing: bool) -> Receipt | None:
    """Take the work in one file, whose bytes are at `location`.

    In `passing` through a folder, a file that is on its way to a rater is let be.
    """
    if not passing and format_of(location) is STUDY:
        return study_merge.take(study, form, path)
    with ExitStack() as stack:
        if mark := encryption.mark_of(location):
            if outbox.sent_sealed(study, mark):
                return None if passing else _on_its_way_out(path)
            location = stack.enter_context(encryption.unsealed(path, packet_options.passphrases(study), location))
        if browser_files.is_page(location):
            return None if passing else _page_itself(path)
        packet = stack.enter_context(open_incoming(path, location))
        cover = packet_headers.read(packet)
        if cover.parcel is PacketKind.UPDATE or open_packet.is_to_be_joined(packet):
            return None if passing else _on_its_way_out(path)
        if cover.parcel is PacketKind.RETURN and packet_headers.noted(packet, "checksum") != returns.checksum(packet):
            raise RefusedPacketError(packet, "it is not whole, or was changed after it was saved.")
        with study.writing():
            return packet_merge.merge(study, form, packet)


def refused(path: Path, error: AnnotatorError) -> Receipt:
    """Return the receipt for a file that was refused."""
    if isinstance(error, PassphraseError):
        return Receipt(path, refusal=f"{path} was refused: no passphrase of this study opens it. Check whose it is.")
    return Receipt(path, refusal=str(error))


def _page_itself(path: Path) -> Receipt:
    return Receipt(
        path,
        refusal=f"{path} is the page that a rater was sent, and their work is in their browser, not in this file. "
        "Ask them to press Ctrl+S on the page, and to send the return that it saves.",
    )


def _on_its_way_out(path: Path) -> Receipt:
    return Receipt(
        path, refusal=f"{path} is what a rater was sent, and holds none of their work. Ask for their return."
    )
