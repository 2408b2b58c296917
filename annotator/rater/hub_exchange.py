"""One exchange between a person's packet and the hub: their work goes up, and their tasks come down.

No transaction of the packet is open while the network is waited for, so rating can go on meanwhile.
"""

import json
from contextlib import suppress
from itertools import takewhile

from annotator.base.errors import HubError, LoginError
from annotator.base.progress import advance
from annotator.formats import encryption
from annotator.hub import member_queries, schema
from annotator.hub.connection import Deadlock, HubConnection
from annotator.hub.invitations import Invitation
from annotator.model.hub import Exchanged, WorkRow
from annotator.model.tasks import media_in_guideline, now
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.store import contents, covers, guideline_versions, hub_outbox, open_half, returns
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
        """A row stays unsent if the hub has no task for it: that was erased, or the hub went back to a backup."""
        packet = self._packet
        link = self._link
        sent = 0
        due = hub_outbox.unsent(packet)
        for start in range(0, len(due), _AT_ONCE):
            advance(start, len(due))
            rows = [hub_outbox.work(packet, *one) for one in due[start : start + _AT_ONCE]]
            with link.transaction():
                member_queries.send(link, rows)
                arrived = member_queries.has(link, [row.id for row in rows])
            with packet.writing():
                hub_outbox.mark_sent(packet, arrived)
            sent += len(arrived)
        self._unsent = len(due) - sent
        return sent

    def _compare(self) -> bool:
        """Brings work that was done on another computer. Tells whether the hub has lost any."""
        packet = self._packet
        link = self._link
        with link.transaction():
            if member_queries.amount(link) == (known := hub_outbox.counts(packet)[1]):
                return False
            there = member_queries.has(link)
            rows = member_queries.work(link, there - returns.work(packet))
        self._bring(list(dict.fromkeys(row.task for row in rows if row.task)))
        with packet.writing():
            self._keep(rows)
            hub_outbox.mark_sent(packet, there, only=True)
        self._renewed |= bool(rows)
        return len(there) - len(rows) < known

    def _keep(self, rows: list[WorkRow]) -> None:
        held = returns.work(self._packet) if rows else set()
        for row in rows:
            if row.id not in held:
                returns.add_work(self._packet, row)

    def _bring_media(self, ids: list[str]) -> None:
        for one in dict.fromkeys(ids):
            advance()
            if not contents.has_media(self._packet, one):
                with self._link.transaction():
                    row = member_queries.medium(self._link, one)
                if row:
                    hub_outbox.add_medium(self._packet, row)

    def _bring(self, ids: list[str]) -> None:
        packet = self._packet
        link = self._link
        ids = hub_outbox.lacking(packet, ids)
        for start in range(0, len(ids), _AT_ONCE):
            with link.transaction():
                given = member_queries.tasks(link, ids[start : start + _AT_ONCE])
                bodies = member_queries.contents(link, {one for task in given for one in task.contents})
            self._bring_media([one for task in given for one in task.media])
            with packet.writing():
                new = set(
                    hub_outbox.lacking(packet, [task.id for task in given])
                )  # Another window may have them by now.
                for task in (task for task in given if task.id in new):
                    shown = [bodies[one] for one in task.contents]
                    hub_outbox.add_task(packet, task.id, self._invitation.rater, shown, task.suggested, task.brief)

    def _follow_form(self) -> None:
        """Take the hub's form and guideline, if they are not the packet's."""
        packet = self._packet
        link = self._link
        held = [version for version in guideline_versions.every(packet) if version.number > 0]
        with link.transaction():
            schema.version(link)
            form = member_queries.form(link)
            if form is None:
                raise HubError(f"The hub at {link.address.server} is not ready yet. Ask the lead to sync it.")
            posted = json.loads(form)
            versions = self._guideline_versions(held, posted.get("guideline_ids"))
        meta = {key: value for key, value in posted.items() if key in ("form", "answer_first")}
        if versions == held and all(covers.noted(packet, key) == value for key, value in meta.items()):
            return
        self._bring_media(media_in_guideline(versions[-1].text))
        with packet.writing():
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
        """Gives how many came, and how many went."""
        packet = self._packet
        link = self._link
        known = covers.noted(self._packet, "editions", {})
        with link.transaction():
            if claim:
                member_queries.claim(link)
            held = member_queries.held(link)
            editions = member_queries.editions(link)
            changed = {task for task, _ in editions.items() ^ known.items()}
            sealed = member_queries.lessons(link, changed) if changed else []
        self._bring(held)
        key = self._invitation.key
        lessons = {
            task: (seen, encryption.opened_with(key, lesson).rstrip() if lesson else "")
            for task, seen, lesson in sealed
        }
        come, gone = hub_outbox.differences(packet, self._invitation.rater, held)
        if come or gone or changed:
            with packet.writing():
                hub_outbox.set_withdrawn(packet, come, False)
                hub_outbox.set_withdrawn(packet, gone, True)
                hub_outbox.set_lessons(packet, lessons)
                open_half.set_meta(packet, "editions", editions)
        self._renewed |= bool(changed)
        return len(come), len(gone)

    def _may_work(self) -> bool:
        """No one holds tasks that they cannot begin."""
        desk = JudgmentWriter(self._packet, self._invitation.rater)
        enrolled = not (desk.enrolment.needs_consent or desk.enrolment.needs_answers)
        return enrolled and desk.practice().passed and not desk.day.full

    def run(self, *, claim: bool) -> Exchanged:
        self._follow_form()
        sent = self._send()
        if self._compare():
            sent += self._send()
        first = self._follow_tasks(claim=False)  # Practice comes before any claim.
        claiming = claim and not self._invitation.expert and self._may_work()
        second = self._follow_tasks(claim=True) if claiming else (0, 0)
        return Exchanged(sent, first[0] + second[0], first[1] + second[1], self._unsent, self._renewed)


def exchange(packet: File, invitation: Invitation, *, claim: bool) -> Exchanged:
    """Connects, and lets go again, so that many raters need few connections. To `claim` also renews the lease."""
    try:
        with HubConnection(invitation.address, invitation.password, invitation.schema) as link:
            with suppress(Deadlock):
                return _Exchange(packet, invitation, link).run(claim=claim)
            return _Exchange(packet, invitation, link).run(claim=claim)
    except LoginError:
        raise LoginError(
            "The hub no longer takes this invitation: it was revoked or replaced, or the study is over. "
            "Your work is kept on this computer. Ask the lead for a new invitation."
        ) from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise HubError(
            f"What the hub at {invitation.address.server} sent cannot be read. Nothing is lost: tell the lead."
        ) from None
