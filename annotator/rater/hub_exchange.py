"""One exchange between a person's packet and the hub: their work goes up, and their tasks come down.

No transaction of the packet is open while the network is waited for, so rating can go on meanwhile.
"""

import json
from contextlib import suppress
from itertools import takewhile

from annotator.base.errors import HubError, LoginError
from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.formats import encryption
from annotator.hub import member_queries, schema
from annotator.hub.connection import Deadlock, HubConnection, UnclearRefusal
from annotator.hub.invitations import Invitation
from annotator.model.hub import Exchanged, WorkRow
from annotator.model.tasks import media_in_guideline, now
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.store import contents, guideline_versions, hub_outbox, open_half, packet_headers, returns
from annotator.store.file import File
from annotator.store.guideline_versions import GuidelineVersion

_AT_ONCE = 200  # Rows of work, or tasks.


class _Exchange:
    def __init__(self, packet: File, invitation: Invitation, link: HubConnection) -> None:
        self._packet = packet
        self._invitation = invitation
        self._link = link
        self._renewed = False
        self._unsent = 0

    def _send(self) -> int:
        """Send the unsent work, and return how many rows arrived.

        A row stays unsent if the hub has no task for it: that was erased, or the hub went back to a backup.
        """
        packet = self._packet
        link = self._link
        sent = 0
        due = hub_outbox.unsent(packet)
        for start in range(0, len(due), _AT_ONCE):
            advance(start, len(due))
            rows = [hub_outbox.work(packet, *work_key) for work_key in due[start : start + _AT_ONCE]]
            with link.transaction():
                member_queries.send(link, rows)
                arrived = member_queries.work_ids(link, [row.id for row in rows])
            with packet.writing():
                hub_outbox.mark_sent(packet, arrived)
            sent += len(arrived)
        self._unsent = len(due) - sent
        return sent

    def _reconcile_work(self) -> bool:
        """Fetch work that was done on another computer, and tell whether the hub has lost any."""
        packet = self._packet
        link = self._link
        with link.transaction():
            _, marked_sent = hub_outbox.counts(packet)
            if member_queries.count_work(link) == marked_sent:
                return False
            on_hub = member_queries.work_ids(link)
            rows = member_queries.work(link, on_hub - returns.work(packet))
        self._fetch_tasks(list(dict.fromkeys(row.task for row in rows if row.task)))
        with packet.writing():
            self._store_work(rows)
            hub_outbox.mark_sent(packet, on_hub, only=True)
        self._renewed |= bool(rows)
        return len(on_hub) - len(rows) < marked_sent

    def _store_work(self, rows: list[WorkRow]) -> None:
        held = returns.work(self._packet) if rows else set()
        returns.add_work(self._packet, [row for row in rows if row.id not in held])

    def _fetch_media(self, ids: list[str]) -> None:
        for media_id in dict.fromkeys(ids):
            advance()
            if not contents.has_media(self._packet, media_id):
                with self._link.transaction():
                    row = member_queries.medium(self._link, media_id)
                if row:
                    hub_outbox.add_medium(self._packet, row)

    def _fetch_tasks(self, ids: list[str]) -> None:
        packet = self._packet
        link = self._link
        ids = hub_outbox.lacking(packet, ids)
        for start in range(0, len(ids), _AT_ONCE):
            with link.transaction():
                tasks = member_queries.tasks(link, ids[start : start + _AT_ONCE])
                bodies = member_queries.contents(link, {content for task in tasks for content in task.contents})
            self._fetch_media([media_id for task in tasks for media_id in task.media])
            with packet.writing():
                # Another window may have them by now.
                new_ids = set(hub_outbox.lacking(packet, [task.id for task in tasks]))
                for task in tasks:
                    if task.id in new_ids:
                        shown = [bodies[content] for content in task.contents]
                        rater = self._invitation.rater
                        hub_outbox.add_task(packet, task.id, rater, shown, task.suggested, task.brief, task.earlier)

    def _follow_form(self) -> None:
        """Take the hub's form and guideline, if they are not the packet's."""
        packet = self._packet
        link = self._link
        held = [version for version in guideline_versions.every(packet) if version.number > 0]
        with link.transaction():
            schema.version(link)
            form = member_queries.form(link)
            if form is None:
                raise HubError(
                    Message("The hub at {0} is not ready yet. Ask the lead to sync it.", link.address.server)
                )
            posted = json.loads(form)
            versions = self._guideline_versions(held, posted.get("guideline_ids"))
        meta = {key: value for key, value in posted.items() if key in ("form", "answer_first")}
        if versions == held and all(packet_headers.noted(packet, key) == value for key, value in meta.items()):
            return
        self._fetch_media(media_in_guideline(versions[-1].text))
        with packet.writing():
            open_half.keep_known_form(packet)
            for key, value in meta.items():
                open_half.set_meta(packet, key, value)
            guideline_versions.follow(packet, versions)
            JudgmentWriter(packet, self._invitation.rater)  # A form that cannot be read must not replace one that can.
        self._renewed = True

    def _guideline_versions(self, held: list[GuidelineVersion], ids: list[str] | None) -> list[GuidelineVersion]:
        """Return the hub's versions of the guideline, fetching those that the packet lacks.

        A hub that was last synced with a study of format 1 lists no ids.
        """
        versions = list(takewhile(lambda version: ids is None or version.id in ids, held))
        for number, body in member_queries.guidelines(self._link, len(versions)):
            if ids is None or number <= len(ids):
                version_id = str(number) if ids is None else ids[number - 1]
                versions.append(GuidelineVersion(number, version_id, json.loads(body), now()))
        return versions

    def _follow_tasks(self, *, claim: bool) -> tuple[int, int]:
        """Make the packet's tasks and lessons those on the hub. Return how many tasks came, and how many went."""
        packet = self._packet
        link = self._link
        known_editions = packet_headers.noted(self._packet, "editions", {})
        with link.transaction():
            if claim:
                member_queries.claim(link)
            held = member_queries.held(link)
            editions = member_queries.editions(link)
            changed = {task for task, _ in editions.items() ^ known_editions.items()}
            sealed = member_queries.lessons(link, changed) if changed else []
        self._fetch_tasks(held)
        key = self._invitation.key
        lessons = {
            task: (seen, encryption.opened_with(key, lesson).rstrip() if lesson else "")
            for task, seen, lesson in sealed
        }
        added, withdrawn = hub_outbox.differences(packet, self._invitation.rater, held)
        if added or withdrawn or changed:
            with packet.writing():
                hub_outbox.set_withdrawn(packet, added, False)
                hub_outbox.set_withdrawn(packet, withdrawn, True)
                hub_outbox.set_lessons(packet, lessons)
                open_half.set_meta(packet, "editions", editions)
        self._renewed |= bool(changed)
        return len(added), len(withdrawn)

    def _may_work(self) -> bool:
        """Tell whether the rater can begin a task now. No one should claim tasks that they cannot begin."""
        writer = JudgmentWriter(self._packet, self._invitation.rater)
        enrolled = not (writer.enrolment.needs_consent or writer.enrolment.needs_answers)
        return enrolled and writer.practice().passed and not writer.day.full

    def run(self, *, claim: bool) -> Exchanged:
        """Bring the form, the work and the tasks up to date, in that order."""
        self._follow_form()
        sent = self._send()
        if self._reconcile_work():
            sent += self._send()
        added, withdrawn = self._follow_tasks(claim=False)  # Practice comes before any claim.
        if claim and not self._invitation.expert and self._may_work():
            more_added, more_withdrawn = self._follow_tasks(claim=True)
            added += more_added
            withdrawn += more_withdrawn
        return Exchanged(sent=sent, tasks=added, withdrawn=withdrawn, unsent=self._unsent, renewed=self._renewed)


def exchange(packet: File, invitation: Invitation, *, claim: bool) -> Exchanged:
    """Send a packet's work to the hub, and fetch its tasks. To `claim` also renews the lease.

    The connection is closed again, so that many raters need few connections. A deadlock is retried once.
    """
    try:
        with HubConnection(invitation.address, invitation.password, invitation.schema) as link:
            with suppress(Deadlock):
                return _Exchange(packet, invitation, link).run(claim=claim)
            return _Exchange(packet, invitation, link).run(claim=claim)
    except UnclearRefusal as refusal:
        raise refusal.as_outage from None  # So the rater's window keeps trying.
    except LoginError:
        raise LoginError(
            Message(
                "The hub no longer takes this invitation: it was revoked or replaced, or the study is over. Your "
                "work is kept on this computer. Ask the lead for a new invitation."
            )
        ) from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise HubError(
            Message(
                "What the hub at {0} sent cannot be read. Nothing is lost: tell the lead.", invitation.address.server
            )
        ) from None
