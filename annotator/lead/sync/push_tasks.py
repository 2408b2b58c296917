"""Writes to a hub what the study has for it: the form, the guideline, the pool, practice, cases and lessons."""

import hashlib
from collections.abc import Iterable

from annotator.base.progress import advance
from annotator.formats import encryption
from annotator.hub import logins, push_queries
from annotator.hub.connection import HubConnection
from annotator.hub.push_queries import Personal, Pooled
from annotator.lead.core.context import Context
from annotator.lead.packets import packet_options, send_cases
from annotator.model.settings import Purpose
from annotator.model.tasks import media_in_guideline
from annotator.model.values import to_json
from annotator.store import contents, guideline_versions, open_half, tasks
from annotator.store.file import File
from annotator.store.key import hubs, ledger, pool
from annotator.store.key.pool import Due
from annotator.store.key.tombstones import TombstoneKind, Tombstones

_AT_ONCE = 2000
_KINDS = {Purpose.GOLD: "gold", Purpose.REPEAT: "repeat"}  # The hub cannot tell a tie-break from the plan's tasks.


def digest(value: object) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:32]


class HubWriter:
    def __init__(self, study: File, link: HubConnection, context: Context) -> None:
        self._study = study
        self._link = link
        self._context = context
        self._logins = hubs.logins(study)
        self._shown = open_half.shown_fields(study)
        self._roles = {one.number: one.role(link.schema) for one in self._logins}
        self._shrink = packet_options.shrinker(packet_options.limits(study).max_pixels)

    def _key(self, what: str) -> int:
        return ledger.derive(self._context.seed, f"{self._link.schema} {what}") >> 194

    def _put_media(self, media: Iterable[str]) -> None:
        """One at a time, so that few are in memory and a broken line loses little."""
        with self._link.transaction():
            lacking = push_queries.lacking_media(self._link, set(media))
        for done, one in enumerate(lacking):
            advance(done, len(lacking))
            found = contents.medium(self._study, {"media": one})
            data, kind = self._shrink(found.read(), found.type)
            with self._link.transaction():
                push_queries.add_medium(self._link, one, kind, to_json(found.extent), data)

    def _put_shown(self, due: list[Due]) -> list[tuple[list[str], list[str]]]:
        """Gives the ids of each task's contents and media."""
        bodies = dict[str, str]()
        ids = []
        every_field = {field.name for field in self._context.settings.form.fields}
        for one in due:
            advance()
            shown = tasks.shown(self._study, one.id, every_field if one.purpose is Purpose.CASE else self._shown)
            own = [(digest(body), to_json(body)) for body in shown]
            bodies.update(own)
            ids.append(([content for content, _ in own], tasks.media_in(shown)))
        self._put_media(one for _, media in ids for one in media)
        with self._link.transaction():
            push_queries.add_contents(self._link, bodies)
        return ids

    def shared(self) -> tuple[list[object], list[str], dict[int, str]]:
        """The rules, the two forms and the guideline's versions, as the hub should have them."""
        study = self._study
        settings = self._context.settings
        rules = [
            hubs.noted(study, "batch"),
            hubs.noted(study, "lease"),
            settings.plan.gold_rate,
            settings.plan.once_per_item,
        ]
        version_ids = {"guideline_ids": list(guideline_versions.ids(study).values())}
        for_raters = {"form": open_half.meta(study, "form")} | version_ids
        for_experts = send_cases.experts_meta(settings) | version_ids
        forms = [to_json(for_raters), to_json(for_experts)]
        return rules, forms, {one.version: to_json(one.text) for one in open_half.guidelines(study)}

    def put_shared(self) -> None:
        study = self._study
        link = self._link
        plan = self._context.settings.plan
        _, forms, versions = self.shared()
        self._put_media(media := media_in_guideline(open_half.guideline(study).text))
        with link.transaction():
            push_queries.set_rules(
                link, hubs.noted(study, "batch"), hubs.noted(study, "lease"), plan.gold_rate, plan.once_per_item
            )
            push_queries.set_forms(link, *forms)
            push_queries.set_guidelines(link, versions, media)

    def compare(self) -> list[str]:
        """Mends whatever the hub and the study differ in. Gives the hub's tasks that the study has erased."""
        with self._link.transaction():
            there = push_queries.posted(self._link)
            live = pool.live(self._study)
            push_queries.withdraw(self._link, [task for task, gone in there.items() if not gone and task not in live])
        with self._study.writing():
            pool.push_again(self._study, (task for task in live if there.get(task, True)))
        erased = Tombstones(self._study)
        return [task for task in there if task not in live and erased.has(TombstoneKind.TASK, task)]

    def _put_pool(self) -> None:
        study = self._study
        link = self._link
        number = 0
        while due := pool.due(study, _AT_ONCE, personal=False):
            rows = [
                Pooled(
                    one.id,
                    _KINDS.get(one.purpose, "ordinary"),
                    self._key(f"item {one.item}"),
                    self._key(f"unit {one.unit}"),
                    one.round,
                    *shown,
                    one.suggested,
                    one.barred,
                    self._roles.get(one.login or 0),
                )
                for one, shown in zip(due, self._put_shown(due), strict=True)
            ]
            with link.transaction():
                push_queries.add_to_pool(link, rows)
            pool.set_state(study, (one.id for one in due), "open")
            number += len(due)
        if number >= _AT_ONCE:
            with link.transaction():
                push_queries.refresh_figures(link)

    def _put_personal(self) -> None:
        """A practice task and its lesson appear together."""
        study = self._study
        link = self._link
        due = pool.due(self._study, -1, personal=True)
        shown = self._put_shown(due) if due else []
        lessons = pool.lessons(study)
        with link.transaction():
            rows = [
                Personal(one.id, self._roles[one.login or 0], *ids, one.brief)
                for one, ids in zip(due, shown, strict=True)
            ]
            push_queries.add_personal(link, rows)
            for task, edition in push_queries.editions(link, lessons).items():
                seen, lesson = lessons.get(task, ("", ""))
                # Keyed, since a right answer could be found from a plain hash by trying each.
                if edition != (wanted := f"{self._key(f'{task} {seen} {lesson}'):x}" if seen or lesson else ""):
                    sealed = (
                        encryption.sealed_to(hubs.noted(study, "key"), lesson.ljust(len(lesson) // 512 * 512 + 512))
                        if lesson
                        else None
                    )
                    push_queries.set_lesson(link, task, seen, sealed, wanted)
        pool.set_state(study, (one.id for one in due), "open")

    def withdraw_tasks(self) -> None:
        """Take the tasks that the study has withdrawn out of the hub's pool."""
        if closing := pool.to_close(self._study):
            with self._link.transaction():
                push_queries.withdraw(self._link, closing)
            pool.set_state(self._study, closing, "closed")

    def put_tasks(self) -> None:
        """Raters may claim only once the hub knows what they are barred from."""
        link = self._link
        self.withdraw_tasks()
        self._put_personal()
        self._put_pool()
        able = [one for one in self._logins if one.rater in self._context.team and not (one.expert or one.revoked)]
        with link.transaction():
            logins.let_claim(link, [self._roles[one.number] for one in able])
