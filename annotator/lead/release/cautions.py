"""What the lead should know before a release goes out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from annotator.base.words import count, listed, quoted
from annotator.lead.checks import duplicates, material
from annotator.lead.release.guideline_files import GuidelineFiles
from annotator.lead.release.local_paths import is_path
from annotator.lead.release.method_sentences import AS_GIVEN, NEEDED
from annotator.lead.release.table_rows import Gathered
from annotator.model.findings import Fault
from annotator.model.releases import TEST, Caution, Concern, PrivateValue
from annotator.model.study_details import Fact
from annotator.store.key import released, remedies


def _about(kind: Concern, names: Iterable[str], message: str) -> Iterator[Caution]:
    """`{items}` stands for their number and the first few."""
    if found := tuple(dict.fromkeys(names)):
        yield Caution(kind, message.replace("{items}", f"{count(len(found), 'item')} ({listed(found, 3)})"), found)


def _personal(private: Sequence[PrivateValue]) -> Iterator[Caution]:
    if unreviewed := [value for value in private if value.decision is None]:
        items = dict.fromkeys(item for value in unreviewed for item in value.items)
        pieces = count(len(unreviewed), "piece")
        message = f"No one has reviewed {pieces} of private data, which stops the release. Mask or accept each."
        yield Caution(Concern.PERSONAL, message, tuple(items))


def _names(got: Gathered, facts: Mapping[str, Fact]) -> Iterator[Caution]:
    names_someone = got.redactor.names_someone
    named = (
        name
        for name, item in got.items.items()
        if any(map(names_someone, [item.id, *item.texts, *got.typed.get(name, ())]))
    )
    message = "A rater's name stands in the id, text or transcripts of {items}, and stays there as part of the data."
    yield from _about(Concern.NAMES, named, message)
    paths = (name for name, item in got.items.items() if is_path(item.id))
    yield from _about(Concern.NAMES, paths, "The ids of {items} look like local paths.")
    own = {facts[name].title: facts[name].text for name in AS_GIVEN} | {"Systems": " ".join(got.counts.systems)}
    own["Questions"] = " ".join([*got.form.questions, *(one.name for one in got.form.fields)])
    if places := [title for title, text in own.items() if names_someone(text)]:
        yield Caution(Concern.NAMES, f"A rater's name stands under {listed(places)}, which go out as you gave them.")


def _words(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", text.casefold())))


def _giveaways(got: Gathered, guide: GuidelineFiles) -> Iterator[Caution]:
    withheld = [one for one in got.held.values() if one.withheld]
    before = released.ever_open(got.file)
    message = "An earlier release gave the labels of {items} that are withheld now."
    yield from _about(Concern.GIVEAWAY, (one.name for one in withheld if one.item in before), message)
    telling = [
        one.name
        for one in withheld
        if any(isinstance(label[-1], str) and _words(label[-1]) in _words(one.name) for label in one.labels or ())
    ]
    if len(telling) * 2 > len(withheld):
        message = "The ids of {items} spell their withheld labels. Only a study with other ids can hide those."
        yield from _about(Concern.GIVEAWAY, telling, message)
    if withheld and got.options.notes:
        yield Caution(Concern.GIVEAWAY, "Notes and reasons on other items may speak of test items. Read them first.")
    if guide.unfound:
        examples = listed(f"R{number}" for number in guide.unfound)
        message = f"Worked examples of withheld or excluded items have lost their headings, and may remain: {examples}."
        yield Caution(Concern.GIVEAWAY, message)


def _unfinished(got: Gathered) -> Iterator[Caution]:
    if got.cases:
        message = f"There {'is' if len(got.cases) == 1 else 'are'} {count(len(got.cases), 'open case')}"
        yield from _about(Concern.OPEN_CASES, got.cases, message + ", in {items}. Unresolved labels have no value.")
    message = f"Judgments are still missing for {count(len(got.pending), 'pending label')}"
    yield from _about(Concern.PENDING, got.pending, message + ", in {items}. Those have no value.")
    if got.undone:
        message = f"Raters still have {count(got.undone, 'task')} to do. Keep the release from them: it is not blind."
        yield Caution(Concern.UNBLINDS, message)
    if any(one.subject_kinds for one in got.form.questions.values()):
        moved = (
            name for one in remedies.standing(got.file) if one.detail.get("moves_marks") for name in one.detail["items"]
        )
        message = "Raters marked a masked or levelled copy of {items}, so their marks may not fit the originals."
        yield from _about(Concern.MARKS, (name for name in moved if name in got.held), message)


def _splits(got: Gathered) -> Iterator[Caution]:
    if len(got.options.shares) == 1:
        return
    given = material.read(got.file)
    entries = [replace(entry, metadata={"split": got.held[entry.id].split}) for entry in given.entries]
    across = next(
        one for one in duplicates.problems(replace(given, entries=entries)) if one.kind is Fault.SPLIT_OVERLAP
    )
    message = "Duplicates or near duplicates lie in different splits: {items}. Split by a column that they share."
    yield from _about(Concern.SPLITS, (hit.part.item_id for hit in across.hits), message)
    lacking = (name for name, one in got.held.items() if got.places[one.item].group is None)
    message = f"There is no {quoted(got.options.split_by)} in {{items}}, so each is a group of its own."
    yield from _about(Concern.SPLITS, lacking, message)
    used = {one.split for one in got.held.values()}
    if empty := [name for name in got.options.shares if name not in used]:
        message = f"No group is left for {listed(empty)}. Split by smaller groups, or into fewer splits."
        yield Caution(
            Concern.SPLITS, message + " No label is withheld." * (got.options.withhold_test and TEST in empty)
        )


def find(
    got: Gathered, guide: GuidelineFiles, facts: Mapping[str, Fact], private: Sequence[PrivateValue]
) -> tuple[Caution, ...]:
    """The gravest first."""
    found = [*_personal(private), *_names(got, facts), *_giveaways(got, guide)]
    found += [*_unfinished(got), *_splits(got)]
    if missing := [name for name in NEEDED if facts[name].missing]:
        message = f"The card marks these facts as missing: {', '.join(missing).replace('_', ' ')}."
        found.append(Caution(Concern.FACTS, f"{message} Give them on the Protocol page, or with the command “facts”."))
    return tuple(found)
