"""Takes what can still be read of a damaged packet's judgments, through the same checks as `collect`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.formats import encryption
from annotator.lead.core import settings
from annotator.lead.packets import collect_packets, packet_merge
from annotator.model.backups import Rescued
from annotator.model.hub import WorkRow
from annotator.model.packets import Cover, PacketKind
from annotator.model.results import Receipt
from annotator.model.tasks import Rater
from annotator.store import (
    browser_files,
    guideline_versions,
    intakes,
    judgments,
    open_half,
    page_recovery,
    returns,
    tasks,
)
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import PACKET

_KINDS = {len(returns.WORK[kind].split(", ")): kind for kind in ("judgments", "intakes")}  # By the width of a row.


def rescue(study: File, path: Path) -> Rescued:
    """Take all that can be taken from a packet. One that proves to be sound is simply collected."""
    if encryption.mark_of(path):
        raise InputError(f"{path} is sealed, and a damaged seal gives nothing up. Ask the rater for a new return.")
    if browser_files.is_page(path) or browser_files.is_page_return(path):
        return _of_browser_file(study, path)
    return _of_sound_file(study, path) or _of_damaged_file(study, path)


def _of_browser_file(study: File, path: Path) -> Rescued:
    """Collect a page's return if it is sound. There is nothing else to rescue, since the page can save it again."""
    if rescued := _of_sound_file(study, path):
        return rescued
    receipt = collect_packets.take(study, settings.load(study).form, path, path, passing=False)
    raise InputError((receipt and receipt.refusal) or f"{path} is a return from a browser page, and has no judgments.")


def _of_sound_file(study: File, path: Path) -> Rescued | None:
    with suppress(FileError), collect_packets.open_incoming(path, path) as packet:
        held = judgments.ids(packet)
        known = sum(judgments.exists(study, judgment) for judgment in held)
        receipt = collect_packets.take(study, settings.load(study).form, path, path, passing=True) if held else None
        if receipt and receipt.rater:
            return Rescued(
                path=path,
                rater=receipt.rater,
                new=receipt.new,
                known=known,
                unusable=receipt.unusable,
                older_copy=receipt.older_copy,
                damaged=False,
                cure=receipt.cure,
            )
    return None


def _of_damaged_file(study: File, path: Path) -> Rescued:
    by_rater, on_unknown_tasks = _recover_rows(study, path)
    judged = {rater: sum(row.kind == "judgments" for row in rows) for rater, rows in by_rater.items()}
    if not any(judged.values()):
        advice = "Check that it is of this study, or try a newer copy or backup of the study."
        cure = f"It has {on_unknown_tasks:,} on other tasks. {advice}" if on_unknown_tasks else "Ask for another copy."
        raise InputError(f"No judgment on this study's tasks is left in {path}. {cure}")
    rater_id = max(judged, key=judged.__getitem__)
    rater = next(rater for rater in open_half.raters(study) if rater.id == rater_id)
    with study.writing():
        lacking = [
            row for row in by_rater[rater.id] if not (judgments.exists(study, row.id) or intakes.exists(study, row.id))
        ]
        lacking_judgments = sum(row.kind == "judgments" for row in lacking)
        new = _take(study, path, rater, lacking)
        unusable = lacking_judgments - new + on_unknown_tasks
        if new:
            packet_merge.log(study, Receipt(path, rater.name, new, unusable=unusable), rescued=True)
    return Rescued(
        path=path,
        rater=rater.name,
        new=new,
        known=judged[rater.id] - lacking_judgments,
        unusable=unusable,
        older_copy=bool(on_unknown_tasks),
    )


def _recover_rows(study: File, path: Path) -> tuple[dict[str, list[WorkRow]], int]:
    """Return the file's rows of work by rater, in the order of their revisions, and how many are on unknown tasks."""
    shown = open_half.shown_fields(study)
    erased = Tombstones(study)
    by_rater: dict[str, list[WorkRow]] = defaultdict(list)
    on_unknown_tasks = 0
    rows = {row[0]: row for row in page_recovery.rows(path, set(_KINDS)) if isinstance(row[1], str)}
    for row in sorted(rows.values(), key=lambda row: row[3] if isinstance(row[3], int) else 0):
        kind = _KINDS[len(row)]
        if kind == "intakes":
            by_rater[row[1]].append(WorkRow(kind, row[0], None, False, "", json.dumps(row)))
        elif rater := tasks.offered_to(study, row[1]):
            fingerprint = tasks.fingerprint(tasks.shown(study, row[1], shown))
            by_rater[rater].append(WorkRow(kind, row[0], row[1], bool(row[4]), fingerprint, json.dumps(row)))
        elif not erased.has(TombstoneKind.TASK, row[1]):
            on_unknown_tasks += 1
    return by_rater, on_unknown_tasks


def _certain_versions(study: File) -> dict[int, str]:
    """Return the guideline's versions whose numbers were given out once. A rescued row has only the number."""
    at_restores = [detail["guideline"] for _, detail in ledger.details(study, "restore")]
    versions = guideline_versions.ids(study)
    last = min(at_restores, default=max(versions))
    return {number: version_id for number, version_id in versions.items() if number <= last}


def _take(study: File, path: Path, rater: Rater, rows: Sequence[WorkRow]) -> int:
    """Take rows of work, and count the new judgments. What is refused is halved, until bad rows stand alone."""
    cover = Cover(open_half.meta(study, "study"), rater.id, PacketKind.TASKS, number=0)
    with closing(File.in_memory(str(path), PACKET)) as returned:
        try:
            returns.assemble(returned, cover, rater, _certain_versions(study), rows)
        except FileError:
            pass
        else:
            with suppress(InputError), study.writing():
                return packet_merge.merge(study, settings.load(study).form, returned, from_file=False).new
    half = len(rows) // 2
    if not half:
        return 0
    return _take(study, path, rater, rows[:half]) + _take(study, path, rater, rows[half:])
