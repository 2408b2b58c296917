"""Finds what the lead should be warned of before a release goes out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from annotator.base.words import count, listed, quoted
from annotator.lead.checks import checked_content, duplicates
from annotator.lead.release.guideline_files import GuidelineFiles
from annotator.lead.release.method_sentences import AS_GIVEN, NEEDED
from annotator.lead.release.release_content import ReleaseContent
from annotator.model.findings import Fault
from annotator.model.releases import TEST, Caution, Concern, PrivateValue
from annotator.model.study_details import Fact
from annotator.store.key import released, remedies


def _about_items(kind: Concern, names: Iterable[str], message: str) -> Iterator[Caution]:
    """Yield a caution if there are any `names`. `{items}` in the message stands for their number and the first few."""
    items = tuple(dict.fromkeys(names))
    if items:
        yield Caution(kind, message.replace("{items}", f"{count(len(items), 'item')} ({listed(items, 3)})"), items)


def _unreviewed_data(private: Sequence[PrivateValue]) -> Iterator[Caution]:
    if unreviewed := [value for value in private if value.decision is None]:
        items = dict.fromkeys(item for value in unreviewed for item in value.items)
        pieces = count(len(unreviewed), "piece")
        message = f"No one has reviewed {pieces} of private data, which stops the release. Mask or accept each."
        yield Caution(Concern.PERSONAL, message, tuple(items))


def _rater_names(content: ReleaseContent, facts: Mapping[str, Fact]) -> Iterator[Caution]:
    names_someone = content.redactor.names_someone
    message = "A rater's name appears in the id, text or transcripts of {items}, and stays there as part of the data."
    yield from _about_items(Concern.NAMES, content.naming_a_rater, message)
    yield from _about_items(Concern.NAMES, content.named_like_paths, "The ids of {items} look like local paths.")
    verbatim = {facts[name].title: facts[name].text for name in AS_GIVEN}
    verbatim["Systems"] = " ".join(content.counts.systems)
    verbatim["Questions"] = " ".join([*content.form.questions, *(field.name for field in content.form.fields)])
    if places := [title for title, text in verbatim.items() if names_someone(text)]:
        yield Caution(Concern.NAMES, f"A rater's name stands under {listed(places)}, which go out as you gave them.")


def _padded_words(text: str) -> str:
    """Return a text's words with a space on each side, so that `in` matches whole words only."""
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", text.casefold())))


def _giveaways(content: ReleaseContent, guideline: GuidelineFiles) -> Iterator[Caution]:
    """Warn of what could give the withheld labels away."""
    withheld = [row for row in content.item_rows.values() if row.withheld]
    ever_open = released.ever_open(content.file)
    message = "An earlier release gave the labels of {items} that are withheld now."
    yield from _about_items(Concern.GIVEAWAY, (row.name for row in withheld if row.item in ever_open), message)
    telltale_ids = [
        row.name
        for row in withheld
        if any(
            isinstance(label[-1], str) and _padded_words(label[-1]) in _padded_words(row.name)
            for label in row.labels or ()
        )
    ]
    if len(telltale_ids) * 2 > len(withheld):
        message = "The ids of {items} spell their withheld labels. Only a study with other ids can hide those."
        yield from _about_items(Concern.GIVEAWAY, telltale_ids, message)
    if withheld and content.options.notes:
        yield Caution(Concern.GIVEAWAY, "Notes and reasons on other items may speak of test items. Read them first.")
    if guideline.examples_without_heading:
        examples = listed(f"R{number}" for number in guideline.examples_without_heading)
        message = f"Worked examples of withheld or excluded items have lost their headings, and may remain: {examples}."
        yield Caution(Concern.GIVEAWAY, message)


def _unfinished(content: ReleaseContent) -> Iterator[Caution]:
    if content.cases:
        message = f"There {'is' if len(content.cases) == 1 else 'are'} {count(len(content.cases), 'open case')}"
        yield from _about_items(
            Concern.OPEN_CASES, content.cases, message + ", in {items}. Unresolved labels have no value."
        )
    message = f"Judgments are still missing for {count(len(content.pending), 'pending label')}"
    yield from _about_items(Concern.PENDING, content.pending, message + ", in {items}. Those have no value.")
    if content.undone:
        message = (
            f"Raters still have {count(content.undone, 'task')} to do. Keep the release from them: it is not blind."
        )
        yield Caution(Concern.UNBLINDS, message)
    if any(question.subject_kinds for question in content.form.questions.values()):
        moving = [remedy for remedy in remedies.standing(content.file) if remedy.detail.get("moves_marks")]
        moved = (name for remedy in moving for name in remedy.detail["items"])
        message = "Raters marked a masked or levelled copy of {items}, so their marks may not fit the originals."
        yield from _about_items(Concern.MARKS, (name for name in moved if name in content.item_rows), message)


def _split_problems(content: ReleaseContent) -> Iterator[Caution]:
    if len(content.options.shares) == 1:
        return
    checked = checked_content.read(content.file)
    entries = [replace(entry, metadata={"split": content.item_rows[entry.id].split}) for entry in checked.entries]
    problems = duplicates.problems(replace(checked, entries=entries))
    overlap = next(problem for problem in problems if problem.kind is Fault.SPLIT_OVERLAP)
    message = "Duplicates or near duplicates lie in different splits: {items}. Split by a column that they share."
    yield from _about_items(Concern.SPLITS, (hit.part.item_id for hit in overlap.hits), message)
    lacking = (name for name, row in content.item_rows.items() if content.assignments[row.item].group is None)
    message = f"There is no {quoted(content.options.split_by)} in {{items}}, so each is a group of its own."
    yield from _about_items(Concern.SPLITS, lacking, message)
    used = {row.split for row in content.item_rows.values()}
    if empty := [name for name in content.options.shares if name not in used]:
        message = f"No group is left for {listed(empty)}. Split by smaller groups, or into fewer splits."
        if content.options.withhold_test and TEST in empty:
            message += " No label is withheld."
        yield Caution(Concern.SPLITS, message)


def find(
    content: ReleaseContent, guideline: GuidelineFiles, facts: Mapping[str, Fact], private: Sequence[PrivateValue]
) -> tuple[Caution, ...]:
    """Return the cautions about a release, the gravest first."""
    cautions = [*_unreviewed_data(private), *_rater_names(content, facts), *_giveaways(content, guideline)]
    cautions += [*_unfinished(content), *_split_problems(content)]
    if missing := [name for name in NEEDED if facts[name].missing]:
        message = f"The card marks these study details as missing: {', '.join(missing).replace('_', ' ')}."
        cautions.append(
            Caution(Concern.FACTS, f"{message} Give them under Setup > Preregistration, or with `annotator facts`.")
        )
    return tuple(cautions)
