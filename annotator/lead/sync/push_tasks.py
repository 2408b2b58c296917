"""Writes to a hub what the study has for it: the form, the guideline, the pool, practice, cases and lessons."""

import hashlib
from collections.abc import Iterable, Mapping

from annotator.base.progress import advance
from annotator.formats import encryption
from annotator.hub import logins, push_queries
from annotator.hub.connection import HubConnection
from annotator.hub.push_queries import Personal, Pooled
from annotator.lead.core import newcomer_units
from annotator.lead.core.context import Context
from annotator.lead.packets import packet_options, send_cases
from annotator.model.settings import Purpose
from annotator.model.tasks import media_in_guideline
from annotator.model.values import to_json
from annotator.store import contents, guideline_versions, open_half, row_batches, tasks
from annotator.store.file import File
from annotator.store.key import hubs, ledger, output_queries, pool
from annotator.store.key.pool import Due
from annotator.store.key.tombstones import TombstoneKind, Tombstones

_AT_ONCE = 2000
_PADDING = 512  # A lesson is padded to a multiple of this, so that its length does not give its answer away.
_GOLDEN_STEP = 0x278DDE6E5FD29F05  # 2**62 over the golden ratio. Its multiples spread evenly, however many there are.
_KINDS = {Purpose.GOLD: "gold", Purpose.REPEAT: "repeat"}  # The hub cannot tell a tie-break from the plan's tasks.


def short_hash(value: object) -> str:
    """Return a hash of a value's JSON."""
    return _hash_of_json(to_json(value))


def _hash_of_json(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class HubWriter:
    """Pushes a study's side of one sync to its hub."""

    def __init__(self, study: File, link: HubConnection, context: Context) -> None:
        self._study = study
        self._link = link
        self._context = context
        self._logins = hubs.logins(study)
        self._shown_fields = open_half.shown_fields(study)
        self._roles = {login.number: login.role(link.schema) for login in self._logins}
        self._shrink = packet_options.shrinker(packet_options.limits(study).max_pixels)

    def _keyed_hash(self, what: str) -> int:
        """Return a hash of 62 bits, which fits a bigint, and which only this study can work out."""
        return ledger.derive(self._context.seed, f"{self._link.schema} {what}") >> 194

    def _put_media(self, media: Iterable[str]) -> None:
        """Push the media that the hub lacks, one at a time, so that few are in memory and a break loses little."""
        with self._link.transaction():
            lacking = push_queries.lacking_media(self._link, set(media))
        for done, media_id in enumerate(lacking):
            advance(done, len(lacking))
            medium = contents.medium(self._study, {"media": media_id})
            data, media_type = self._shrink(medium.read(), medium.type)
            with self._link.transaction():
                push_queries.add_medium(self._link, media_id, media_type, to_json(medium.extent), data)

    def _put_shown(self, due: list[Due]) -> list[tuple[list[str], list[str]]]:
        """Push what these tasks show, and return the ids of each task's contents and of its media."""
        bodies: dict[str, str] = {}
        ids = []
        every_field = {field.name for field in self._context.settings.form.fields}
        for batch in row_batches.split(due):
            advance()
            for task, whole in zip(batch, tasks.shown_each(self._study, [task.id for task in batch]), strict=True):
                shown = tasks.with_fields(whole, every_field if task.purpose is Purpose.CASE else self._shown_fields)
                texts = list(map(to_json, shown))
                content_ids = list(map(_hash_of_json, texts))
                bodies.update(zip(content_ids, texts, strict=True))
                ids.append((content_ids, tasks.media_in(shown)))
        self._put_media(media_id for _, media_ids in ids for media_id in media_ids)
        with self._link.transaction():
            push_queries.add_contents(self._link, bodies)
        return ids

    def shared(self) -> tuple[list[object], list[str], dict[int, str]]:
        """Return the rules, the two forms and the guideline's versions, as the hub should have them."""
        study = self._study
        settings = self._context.settings
        rules = [
            hubs.get_value(study, "batch"),
            hubs.get_value(study, "lease"),
            settings.plan.gold_rate,
            settings.plan.once_per_item,
        ]
        version_ids = {"guideline_ids": list(guideline_versions.ids(study).values())}
        for_raters = {"form": open_half.meta(study, "form")} | version_ids
        for_experts = send_cases.experts_meta(settings) | version_ids
        forms = [to_json(for_raters), to_json(for_experts)]
        return rules, forms, {guideline.version: to_json(guideline.text) for guideline in open_half.guidelines(study)}

    def put_shared(self) -> None:
        """Push the rules, the two forms, and the guideline with its media."""
        study = self._study
        link = self._link
        plan = self._context.settings.plan
        _, forms, versions = self.shared()
        media = media_in_guideline(open_half.guideline(study).text)
        self._put_media(media)
        with link.transaction():
            push_queries.set_rules(
                link, hubs.get_value(study, "batch"), hubs.get_value(study, "lease"), plan.gold_rate, plan.once_per_item
            )
            push_queries.set_forms(link, *forms)
            push_queries.set_guidelines(link, versions, media)

    def compare(self) -> list[str]:
        """Mend whatever the hub and the study differ in. Return the hub's tasks that the study has erased."""
        with self._link.transaction():
            is_withdrawn = push_queries.posted(self._link)
            live = pool.live(self._study)
            unwanted = [task for task, withdrawn in is_withdrawn.items() if not withdrawn and task not in live]
            push_queries.withdraw(self._link, unwanted)
        with self._study.writing():
            pool.push_again(self._study, (task for task in live if is_withdrawn.get(task, True)))
        erased = Tombstones(self._study)
        return [task for task in is_withdrawn if task not in live and erased.has(TombstoneKind.TASK, task)]

    def _units_apart(self, due: Iterable[Due]) -> set[int]:
        """Return the units that the hub is to take for items of their own, since it hands out an item's in a row.

        Those are the units with runs, unless the hub must know their item to give each rater only one of them.
        """
        if self._context.settings.plan.once_per_item:
            return set()
        return output_queries.units_with_runs(self._study, {task.unit for task in due})

    def _pool_item(self, task: Due, run_units: set[int], spaced_units: set[int]) -> int:
        """Return what the hub takes for a task's item. It hands tasks out in this order."""
        if task.unit in run_units:
            return self._keyed_hash(f"run {task.unit}")
        item = self._keyed_hash(f"item {task.item}")
        return (item + task.unit * _GOLDEN_STEP) % 2**62 if task.unit in spaced_units else item

    def _put_pool(self) -> None:
        """Push the tasks of the pool that are new or changed."""
        study = self._study
        link = self._link
        pushed = 0
        spaced_units = set() if self._context.settings.plan.once_per_item else newcomer_units.every(study)
        while due := pool.due(study, _AT_ONCE, personal=False):
            apart = self._units_apart(due)
            rows = [
                Pooled(
                    id=task.id,
                    kind=_KINDS.get(task.purpose, "ordinary"),
                    item=self._pool_item(task, apart, spaced_units),
                    unit=self._keyed_hash(f"unit {task.unit}"),
                    round=task.round + task.edition,
                    edition=task.edition,
                    contents=content_ids,
                    media=media_ids,
                    suggested=task.suggested,
                    barred=task.barred,
                    only_for=self._roles.get(task.login or 0),
                )
                for task, (content_ids, media_ids) in zip(due, self._put_shown(due), strict=True)
            ]
            with link.transaction():
                push_queries.add_to_pool(link, rows)
            pool.set_state(study, (task.id for task in due), "open")
            pushed += len(due)
        if pushed >= _AT_ONCE:
            with link.transaction():
                push_queries.analyze_tables(link)

    def _put_personal(self) -> None:
        """Push practice tasks, cases and lessons. A practice task and its lesson appear together."""
        study = self._study
        link = self._link
        due = pool.due(study, -1, personal=True)
        shown = self._put_shown(due) if due else []
        lessons = pool.lessons(study)
        with link.transaction():
            rows = [
                Personal(task.id, self._roles[task.login or 0], content_ids, media_ids, task.brief)
                for task, (content_ids, media_ids) in zip(due, shown, strict=True)
            ]
            push_queries.add_personal(link, rows)
            self._put_lessons(lessons)
        pool.set_state(study, (task.id for task in due), "open")

    def _put_lessons(self, lessons: Mapping[str, tuple[str, str]]) -> None:
        """Push each lesson, and each mark of what was seen, that the hub has in another edition."""
        for task, hubs_edition in push_queries.editions(self._link, lessons).items():
            seen, lesson = lessons.get(task, ("", ""))
            edition = ""
            if seen or lesson:
                # Keyed, since a right answer could be found from a plain hash by trying each.
                edition = format(self._keyed_hash(f"{task} {seen} {lesson}"), "x")
            if edition == hubs_edition:
                continue
            sealed = None
            if lesson:
                padded = lesson.ljust(len(lesson) // _PADDING * _PADDING + _PADDING)
                sealed = encryption.sealed_to(hubs.get_value(self._study, "key"), padded)
            push_queries.set_lesson(self._link, task, seen, sealed, edition)

    def withdraw_tasks(self) -> None:
        """Take the tasks that the study has withdrawn out of the hub's pool."""
        if closing := pool.to_close(self._study):
            with self._link.transaction():
                push_queries.withdraw(self._link, closing)
            pool.set_state(self._study, closing, "closed")

    def put_tasks(self) -> None:
        """Push all tasks, and then let the team claim.

        Raters may claim only once the hub knows what they are barred from.
        """
        link = self._link
        self.withdraw_tasks()
        self._put_personal()
        self._put_pool()
        claimers = [
            login for login in self._logins if login.rater in self._context.team and not (login.expert or login.revoked)
        ]
        with link.transaction():
            logins.let_claim(link, [self._roles[login.number] for login in claimers])
