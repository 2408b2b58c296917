"""Takes the raters' work from another copy of the study, as the returns that it came in.

The work then passes the same checks as any return, and two people who used one packet stay apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from annotator.base.progress import advance
from annotator.lead.packets import packet_merge
from annotator.model.intake import Signed
from annotator.model.packets import Cover, PacketKind
from annotator.model.results import Receipt
from annotator.model.seats import Stamp
from annotator.model.tasks import Judgment, Rater
from annotator.questions.form import Form
from annotator.store import copy_stamps, guideline_versions, intakes, judgments, open_half, returns, tasks
from annotator.store.file import File
from annotator.store.key import copy_records
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import PACKET


@dataclass
class _Return:
    """The work that one copy of one rater's packet brought."""

    judgments: list[Judgment] = field(default_factory=list)
    intakes: list[Signed] = field(default_factory=list)


def take(study: File, form: Form, other_study: File, erased_tasks: set[str]) -> Iterator[Receipt]:
    """Take the judgments and intake forms that the study lacks, and yield a receipt for each return that had any."""
    erased = Tombstones(study)
    own_raters = {rater.id for rater in open_half.raters(study)}
    raters = {rater.id: rater for rater in open_half.raters(other_study)}
    for (owner, packet_copy), work in _work_by_return(other_study, erased, erased_tasks).items():
        new_rows = sum(not judgments.exists(study, judgment.id) for judgment in work.judgments)
        new_rows += sum(not intakes.exists(study, intake.id) for intake in work.intakes)
        if new_rows and owner not in own_raters:
            yield Receipt(other_study.path, raters[owner].name, unusable=new_rows)
        elif new_rows:
            with closing(File.in_memory(str(other_study.path), PACKET)) as returned:
                _assemble(study, other_study, returned, raters[owner], work)
                stamp = _stamp(study, other_study, owner, packet_copy)
                if stamp:
                    copy_stamps.set_stamp(returned, stamp)
                yield packet_merge.merge_from_copy(study, form, returned, is_stamped=stamp is not None)


def _work_by_return(
    other_study: File, erased: Tombstones, erased_tasks: set[str]
) -> dict[tuple[str, int | None], _Return]:
    """Group the other study's work by the rater whose packet it came in, and by that packet's copy, if known."""
    originals = copy_records.originals(other_study)
    packet_copy_by_work = copy_records.of_each_piece(other_study)
    owners = copy_records.owners(other_study)
    grouped: dict[tuple[str, int | None], _Return] = defaultdict(_Return)
    for task in judgments.in_order(other_study):
        advance()
        original = originals.get(task, task)
        owner = tasks.rater_of(other_study, original)
        if task not in erased_tasks and not erased.has(TombstoneKind.RATER, tasks.rater_of(other_study, task)):
            for judgment in judgments.of_task(other_study, task):
                grouped[owner, packet_copy_by_work.get(judgment.id)].judgments.append(replace(judgment, task=original))
    for intake in intakes.every(other_study):
        if not erased.has(TombstoneKind.RATER, intake.rater):
            packet_copy = packet_copy_by_work.get(intake.id)
            owner = intake.rater if packet_copy is None else owners[packet_copy]
            grouped[owner, packet_copy].intakes.append(replace(intake, rater=owner))
    return dict(sorted(grouped.items(), key=lambda entry: entry[0][1] or 0))


def _assemble(study: File, other_study: File, returned: File, owner: Rater, work: _Return) -> None:
    """Put work into an empty packet, as a return."""
    cover = Cover(open_half.meta(study, "study"), owner.id, PacketKind.TASKS, number=0)
    returns.assemble(returned, cover, owner, guideline_versions.ids(other_study), rows=())
    shown = open_half.shown_fields(other_study)
    for judgment in work.judgments:
        fingerprint = tasks.fingerprint(tasks.shown(other_study, judgment.task, shown))
        returns.add_task(returned, judgment.task, owner.id, fingerprint)
        # An erasure in either study may have taken a name out of a note that both have.
        note = judgments.note_of(study, judgment.id)
        judgments.append(returned, judgment if note is None else replace(judgment, note=note))
    for intake in work.intakes:
        intakes.append(returned, intake)


def _stamp(study: File, other_study: File, owner: str, packet_copy: int | None) -> Stamp | None:
    """Return a stamp that the copy of the packet had: if possible, one that the study knows too."""
    if packet_copy is None:
        return None
    known = copy_records.stamps(study, owner)
    stamps = [stamp for stamp, number in copy_records.stamps(other_study, owner).items() if number == packet_copy]
    stamp_id, _, branch_point = max(stamps, key=known.__contains__, default="").partition(":")
    computer = next(row.computer for row in copy_records.of_seat(other_study, owner) if row.number == packet_copy)
    has_start = packet_copy not in copy_records.awaiting_start(other_study)
    return Stamp(stamp_id, computer, fresh=bool(stamp_id) and not branch_point and has_start)
