"""Verifies a study or a packet."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from annotator.base.errors import AnnotatorError, DamagedError, FileError
from annotator.base.messages import Cure
from annotator.lead.core.cache import results_cache
from annotator.model.backups import Verified
from annotator.model.packets import PacketKind
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.store import backups, integrity, judgments, packet_headers, returns
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.key import cache_blocks
from annotator.store.schema import PACKET, STUDY


def _faults_of_packet(file: File) -> Iterator[str]:
    """Yield a packet's faults. One that keeps its form or a judgment from being read is raised instead."""
    cover = packet_headers.read(file)
    if cover.parcel is not PacketKind.RETURN:
        JudgmentWriter(file, cover.rater)
    elif packet_headers.noted(file, "checksum") != returns.checksum(file):
        yield "it is not whole, or was changed after it was saved"
    for task in judgments.judged_tasks(file):
        judgments.of_task(file, task)


def _mend_cache(path: Path) -> Iterator[str]:
    """Drop the results cache if it is wrong, and yield a notice of that.

    Working it out afresh also reads every judgment and ruling.
    """
    with closing(File.open(path, STUDY)) as file:
        if not results_cache.matches_fresh_rows(file):
            with file.writing():
                cache_blocks.clear(file)
            yield "Its kept figures did not match, as after an edit by another program, and were dropped."


def _cure(path: Path, is_study: bool) -> str:
    if not is_study:
        return Cure(
            "The lead can take its judgments with `annotator rescue STUDY {0}`.",
            path,
            window="The lead can take its judgments with “Rescue a packet…”.",
        )
    if available := backups.listed(path):
        created = available[0].created[:16].replace("T", " ")
        return Cure(
            "Its newest backup is of {0} UTC: `annotator restore {1}`.",
            created,
            path,
            window="Its newest backup is of {0} UTC: choose “Restore as a new study”.",
        )
    return "It has no backups beside it. Use another copy, and collect the packets into that again."


def verify(path: Path) -> Verified:
    """Read all of a study or a packet, and say what is wrong with it and what to do."""
    file_format = format_of(path)
    is_study = file_format is STUDY or (file_format is None and path.suffix == ".study")
    problems = list[str]()
    counts = (0, 0, 0)
    try:
        with closing(File.open(path, STUDY if is_study else PACKET, incoming=True)) as file:
            faults = [*integrity.of_structure(file), *integrity.of_contents(file)]
            faults += integrity.of_media(file) if is_study else _faults_of_packet(file)
            counts = integrity.counts(file)
            problems = [f"{path} is damaged: {fault}." for fault in faults]
        if not problems:
            return Verified(path, (), *counts, tuple(_mend_cache(path)) if is_study else ())
    except AnnotatorError as error:
        if isinstance(error, FileError) and not isinstance(error, DamagedError):
            raise  # It is in use, say, or newer.
        problems = [str(error)]
    except (KeyError, ValueError, TypeError, AttributeError):
        problems = [f"{path} is damaged: its rows do not fit each other."]
    return Verified(path, tuple(problems), *counts, (_cure(path, is_study),))
