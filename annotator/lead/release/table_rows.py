"""Reads a study into the lines of a release's tables. What is withheld never enters them, nor any count."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

from annotator.formats.table import jsonl
from annotator.lead.analysis.agreement.study_agreement import Gathering
from annotator.lead.core import routing
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.export import rows
from annotator.lead.release import splits
from annotator.lead.release.redaction import Redactor
from annotator.lead.release.released_item import ReleasedItem
from annotator.lead.release.tables import ITEMS, JUDGMENTS, LABELS, Schema, field_column
from annotator.media import media_files
from annotator.model.cases import FinalLabel, Status
from annotator.model.releases import TEST, ReleaseOptions, TextPlace
from annotator.model.settings import Kind
from annotator.model.tasks import Media, RaterKind
from annotator.model.values import to_json
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key.released import ReleasedItemRow


@dataclass(slots=True)
class PublishedCounts:
    """Of what is published."""

    statuses: Counter[str] = field(default_factory=Counter)
    votes: Counter[int] = field(default_factory=Counter)  # Labels, by their number of votes.
    raters: set[str] = field(default_factory=set)
    experts: set[str] = field(default_factory=set)
    machines: set[str] = field(default_factory=set)
    systems: set[str] = field(default_factory=set)
    imported: int = 0  # People's answers.


def _line(row: dict[str, Any]) -> str:
    jsonl.write([row], out := StringIO())
    return out.getvalue()


class Gathered:
    def __init__(self, file: File, options: ReleaseOptions, redactor: Redactor) -> None:
        self.file = file
        self.options = options
        self.context = routing.context(file)
        self.form = self.context.settings.form
        self.schema = Schema(self.form, options)
        self.places = splits.places(file, self.form, options)
        self._raters = pseudonyms.of_study(file)
        self._experts = pseudonyms.of_study(file, "expert")
        self.redactor = redactor

        self.lines: dict[tuple[str, str], list[str]] = defaultdict(list)  # By table and split.
        self.secret: list[str] = []  # The withheld labels.
        self.media: dict[str, Media] = {}  # By path.
        self.held: dict[str, ReleasedItemRow] = {}
        self.items: dict[str, ReleasedItem] = {}  # Like `held`, by the id in the study.
        self.excluded: list[int] = []
        self.counts = PublishedCounts()
        # These are for the lead's warnings, and cover the withheld too.
        self.cases: list[str] = []  # The item of each.
        self.pending: list[str] = []
        self.undone = 0
        self.typed: dict[str, list[str]] = defaultdict(list)  # The text answers that go out, by item.

        agreement = Gathering(file, self.form)
        for one in routing.everything(file, self.context):
            split = self.places[one.dossier.item.id].split
            withheld = options.withhold_test and split == TEST
            if not withheld:
                agreement.add_first_round(one.dossier)
            if one.dossier.exclusion:
                self.excluded.append(one.dossier.item.id)
            else:
                self._add(one, split, withheld)
        self.agreement = agreement.measure()

    def medium(self, media_id: str) -> str:
        """Takes it in, under a name that tells nothing."""
        found = contents.medium(self.file, {"media": media_id})
        path = f"media/{media_id[:2]}/{media_id[:20]}{media_files.suffix(found.type)}"
        self.media[path] = found
        return path

    def _add(self, settlement: routing.Settlement, split: str, withheld: bool) -> None:
        dossier = settlement.dossier
        name = dossier.item.name
        released = ReleasedItem(self.file, self.form, self.redactor, dossier.item)
        item = self._item(released, withheld)
        labels = list(settlement.labels())
        self.lines[ITEMS, split].append(_line({"id": released.id, "split": split} | item))
        self.counts.systems.update(dossier.item.outputs)
        self.cases += [name] * len(settlement.disputes)
        self.pending += [name for label in labels if label.status is Status.PENDING]
        self.undone += sum(1 for _ in dossier.undone())
        self.items[name] = released

        made = []
        kept = []
        for label in labels:
            row = rows.label(self.file, self.form, dossier.item, label)
            question = row["question"]
            systems = list(label.target.systems)
            row["value"] = released.answer(question, systems, row["value"])
            row["votes"] = [released.answer(question, systems, vote) for vote in row["votes"]]
            made.append(self._label(dossier, released, label, row, split))
            kept.append([question, systems, row["status"], row["state"], row["value"]])
        digest = hashlib.sha256(to_json(item).encode()).hexdigest()[:32]
        self.held[name] = ReleasedItemRow(dossier.item.id, name, split, withheld, digest, json.loads(to_json(kept)))
        (self.secret if withheld else self.lines[LABELS, split]).extend(map(_line, made))
        if withheld:
            return
        self.counts.statuses.update(one.status.value for one in labels)
        self.counts.votes.update(len(one.votes) for one in labels if one.votes)
        self.counts.experts.update(one["expert"] for one in made if one["expert"])
        # The export's order is that of the real names.
        judged = sorted(self._judgments(dossier, released, split), key=lambda row: row["rater"])
        self.lines[JUDGMENTS, split].extend(map(_line, judged))

    def _cell(self, stored: Stored | None, kind: Kind) -> str | None:
        if isinstance(stored, dict):
            return self.medium(stored["media"])
        return None if kind.is_media and not stored else stored

    def _item(self, released: ReleasedItem, withheld: bool) -> dict[str, Any]:
        row: dict[str, Any] = {
            field_column(field.name): self._cell(released.fields[field.name], field.kind) for field in self.form.fields
        }
        if outputs := self.form.outputs:
            systems = released.systems(list(released.outputs))
            row["outputs"] = [
                {"system": system, "output": self._cell(stored, outputs.kind)}
                for system, stored in zip(systems, released.outputs.values(), strict=True)
            ]
        metadata = {} if withheld else released.metadata()
        gold = {} if withheld else released.gold()
        return row | {"metadata": to_json(metadata) if metadata else None, "gold": to_json(gold) if gold else None}

    def _label(
        self, dossier: ItemHistory, released: ReleasedItem, label: FinalLabel, row: dict[str, Any], split: str
    ) -> dict[str, Any]:
        question = row["question"]
        votes = Counter(self.schema.cell(question, one) for one in row["votes"])
        reason = ""
        # A reason can speak of another item, whose label may be withheld.
        if row["reason"] and (self.options.notes or not self.options.withhold_test):
            reason = released.prose(row["reason"], TextPlace.REASON)
        ruled = [one.ruling.task for one in dossier.decisions if reason and one.ruling.reason == label.reason]
        orders = (
            task.order
            for record in dossier.units
            for task in record.unit.tasks
            if task.id in ruled and label.target in record.targets
        )
        return {
            "item": released.id,
            "split": split,
            "question": question,
            "systems": released.systems(label.target.systems),
            "value": self.schema.cell(question, row["value"]),
            "status": row["status"],
            "state": row["state"],
            "votes": [{"value": value, "count": number} for value, number in votes.most_common()],
            "rule": row["rule"],
            "expert": label.expert and self._experts[label.expert],
            "reason": reason or None,
            "reason_order": released.systems(next(orders, ())),
            "frame": row["frame"] and to_json(row["frame"]),
        }

    def _judgments(self, dossier: ItemHistory, released: ReleasedItem, split: str) -> Iterator[dict[str, Any]]:
        columns = [one.name for one in self.schema.tables[JUDGMENTS]]
        for row in rows.judgments(self.file, self.form, [dossier], history=False):
            question = row["question"]
            rater = self._raters[row["rater"]]
            if row["rater_kind"] != RaterKind.PERSON:
                self.counts.machines.add(rater)
            elif row["purpose"] != "case":
                self.counts.raters.add(rater)
                self.counts.imported += bool(row["source"])
            about = [row["system"]] if row["system"] else []
            value = released.answer(question, about, row["value"])
            if self.form.questions[question].type == "text" and value:
                self.typed[dossier.item.name].append(value)
            note = released.prose(row["note"], TextPlace.NOTE) if self.options.notes and row["note"] else None
            row.update(
                item=released.id,
                split=split,
                system=next(iter(released.systems(about)), None),
                systems=released.systems(row["systems"]),
                order=released.systems(row["order"]),
                rater=self.redactor.identifier(rater, TextPlace.SETTINGS),
                value=self.schema.cell(question, value),
                note=note,
            )
            yield {name: row[name] for name in columns}
