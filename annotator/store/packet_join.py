"""Joins an update, or a later packet, to the packet that holds a rater's work. No judgment or draft is touched."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.packets import Cover, Joined, PacketKind
from annotator.model.tasks import media_in_guideline
from annotator.model.values import to_json
from annotator.store import contents, guideline_versions, intakes, open_half, packet_headers, packet_writer, tasks
from annotator.store.file import File
from annotator.store.queue import Queue


def join(packet: File, update: File, cover: Cover) -> Joined:
    """Join `update`, whose cover is given, inside a transaction of the packet."""
    guideline_before = guideline_versions.current_id(packet)
    queued_before = _queued(packet, cover.rater)
    open_half.keep_known_form(packet)
    open_half.set_meta(packet, "form", open_half.meta(update, "form"))
    intakes.carry(update, packet, cover.rater)
    guideline_versions.follow(packet, guideline_versions.every(update))
    _bring_media(packet, update, media_in_guideline(open_half.guideline(packet).text))
    _bring_tasks(packet, update, cover.rater)
    packet_writer.carry_drafts(update, packet, replace=False)
    _follow_queue(packet, update, cover)
    Queue(packet, cover.rater).withdraw_needless()
    open_half.set_meta(packet, "deliveries", sorted(packet_headers.deliveries_held(packet) - set(cover.earlier)))
    packet_headers.write(packet, replace(cover, parcel=PacketKind.TASKS, follows=0, joins=False))
    queued_after = _queued(packet, cover.rater)
    return Joined(
        update.path,
        tasks=len(queued_after - queued_before),
        withdrawn=len(queued_before - queued_after),
        guideline=guideline_versions.current_id(packet) != guideline_before,
    )


def _queued(packet: File, rater: str) -> set[str]:
    return {entry.id for entry in Queue(packet, rater).every()}


def does_not_fit(update: Path) -> InputError:
    """Return the error for an update that was written for a packet with other contents, as by a restored study."""
    return InputError(
        Message(
            "{0} builds on something that your packet lacks, so nothing was changed. Ask the lead for a whole packet.",
            update,
        )
    )


def _bring_media(packet: File, update: File, media_ids: Iterable[str]) -> None:
    for media_id in media_ids:
        if contents.has_media(packet, media_id):
            continue
        if not contents.has_media(update, media_id):
            raise does_not_fit(update.path)
        medium = contents.medium(update, {"media": media_id})
        sql = "INSERT INTO media VALUES (?, ?, ?, ?)"
        packet.run(sql, media_id, medium.type, to_json(medium.extent), medium.read())


def _bring_tasks(packet: File, update: File, rater: str) -> None:
    """Put the update's new tasks after the packet's own, and bring the others up to date."""
    arriving = Queue(update, rater)
    total = arriving.end()
    last_position = Queue(packet, rater).end() - 1
    own_contents: dict[int, int] = {}  # By the update's number for each.
    for entry in arriving.every():
        advance(entry.position, total)
        if tasks.offered_to(packet, entry.id) is None:
            bodies = tasks.shown(update, entry.id)
            _bring_media(packet, update, tasks.media_in(bodies))
            for content, body in zip((entry.fields, *entry.slots), bodies, strict=True):
                if content not in own_contents:
                    own_contents[content] = contents.add(packet, body)
            slots = to_json([own_contents[content] for content in entry.slots])
            sql = "INSERT INTO tasks (id, rater, position, fields, slots) VALUES (?, ?, ?, ?, ?)"
            packet.run(sql, entry.id, rater, last_position + entry.position, own_contents[entry.fields], slots)
        packet_writer.copy_states(update, packet, [entry])


def _follow_queue(packet: File, update: File, cover: Cover) -> None:
    """Leave just those tasks to do that the sender has in the rater's queue.

    The sender lists them all, since the packet may have had updates that a restored study no longer knows of. But
    where another copy of the study has sent updates too, and may still be in use, the tasks of those stay.
    """
    with update.reading(Message("the list of tasks")):
        taken_back = set(map(str, packet_headers.noted(update, "withdrawn", [])))
        queued = set(map(str, packet_headers.noted(update, "queued", _queued(update, cover.rater))))
    if not cover.more and queued - set(tasks.ids(packet)):
        raise does_not_fit(update.path)
    # Neither the first of several batches nor an update of format 1 has the whole list.
    is_whole_list = packet_headers.noted(update, "queued") is not None or (
        cover.parcel is PacketKind.TASKS and not cover.more
    )
    has_had_other_files = bool(packet_headers.deliveries_held(packet) - set(cover.earlier))
    if not is_whole_list or (has_had_other_files and not packet_headers.noted(update, "restored")):
        queued |= _queued(packet, cover.rater) - taken_back
    sql = "UPDATE tasks SET withdrawn = id NOT IN (SELECT value FROM json_each(?)) WHERE state = 'open'"
    packet.run(sql, to_json(sorted(queued)))
