"""Writes the report's section on what was changed while the study ran, with agreement before and after a merge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from annotator.base.words import count
from annotator.lead.analysis.agreement import merged_labels
from annotator.lead.history import entries
from annotator.lead.protocol import deviations
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData
from annotator.lead.report.sections import ReportSection
from annotator.lead.report.wording import estimate, estimate_cell, in_quotes, joined, was
from annotator.model.history import HistoryEntry
from annotator.model.merged_labels import MergeEffect
from annotator.model.protocol import moment
from annotator.model.results import Agreement
from annotator.questions.form import Form
from annotator.questions.form_changes import ChangeKind

LISTED_ACTIONS = frozenset({"change_questions", "corrected"})  # Of the history.
_ADDITIONS = (ChangeKind.ADDED_QUESTION, ChangeKind.ADDED_OPTIONAL_QUESTION)


def _figure_row(measure: str, labels: str, agreement: Agreement) -> list[str]:
    headline = agreement.headline
    cell = estimate_cell(headline.value, headline.interval) if headline else "undefined"
    return [agreement.name, labels, measure, cell, f"{agreement.units:,}"]


def _add_merge(section: ReportSection, subject: ReportData, effect: MergeEffect) -> list[list[str]]:
    """Add the sentences on one question's merged labels, and return its rows for the table."""
    name = effect.after.name
    merges = (f"{in_quotes(label)} into {in_quotes(host)}" for label, host in effect.merges)
    sentence = subject.names.text(f"Labels were merged{subject.on_questions(name)}: {joined(merges)}.")
    before = effect.before.headline
    after = effect.after.headline
    if before and after:
        sentence += (
            f" Agreement ({effect.measure}) was {estimate(before.value, before.interval)} before the merge, and "
            f"{estimate(after.value, after.interval)} on the same answers after it."
        )
    section.add_method(sentence)
    if not effect.before.units:
        return []
    section.limits.append(
        f"Labels were merged{subject.on_questions(name)} after raters had used them, which inflates agreement. "
        "The main figures are of the merged labels."
    )
    if effect.given_merged:
        section.add(
            f"{count(effect.given_merged, 'answer')} {was(effect.given_merged)} given with the labels merged "
            "already. Such answers count in the main figure, and not in this comparison."
        )
    return [
        _figure_row(effect.measure, "Before the merge", effect.before),
        _figure_row(effect.measure, "After the merge", effect.after),
    ]


def offer_sentences(form: Form) -> list[str]:
    """Say which labels and questions not every rater was offered, if there are any."""
    steps = [change for version in range(form.version) for change in form.versions[version + 1].changes_since(version)]
    clauses = []
    for kinds, noun, verb in (
        ((ChangeKind.ADDED,), "label", "added"),
        ((ChangeKind.RETIRED,), "label", "retired"),
        ((ChangeKind.UNMERGED,), "label", "merged with another for a time"),
        (_ADDITIONS, "question", "added"),
    ):
        if names := list(dict.fromkeys(change.label or change.question for change in steps if change.kind in kinds)):
            plural = "s" if len(names) > 1 else ""
            clauses.append(f"the {noun}{plural} {joined(map(in_quotes, names))} {was(len(names))} {verb}")
    if not clauses:
        return []
    return [
        f"After rating had begun, {joined(clauses)}.",
        "In the final labels, a rater who was not offered a label or a question was not counted as having rejected it.",
    ]


def release_sentences(form: Form) -> Iterator[str]:
    """Say what a user of released labels must know of the changes."""
    for name, question in form.questions.items():
        for option in question.options:
            if option.includes:
                merged = joined(in_quotes(label.caption) for label in option.includes)
                yield f"In {name}, {in_quotes(option.caption)} includes {merged} by a merge, which raises agreement."
        versions = range(form.version + 1) if question.takes_many_labels else ()
        if lacking := sorted({label for version in versions for label in form.not_offered(name, version)}):
            labels = joined(map(in_quotes, lacking))
            yield f"In {name}, not every rater was offered {labels}, so its absence from a label proves nothing."
    yield from offer_sentences(form)


def _team_changes(history: Sequence[HistoryEntry], first_answer: str | None) -> dict[int, str]:
    """Word each change of the team since the time of the first answer, by the number of its entry. Name no one."""
    texts = {}
    for before, after in pairwise(entry for entry in history if entry.action == "assign"):
        if first_answer is None or after.when < first_answer:
            continue
        old = Counter(before.detail["raters"])
        new = Counter(after.detail["raters"])
        left = (old - new).total()
        came = (new - old).total()
        if left and came:
            texts[after.number] = f"Replaced {count(left, 'rater')} with {count(came, 'other')}."
        elif left:
            texts[after.number] = f"Took {count(left, 'rater')} off the team."
        elif came:
            texts[after.number] = f"Added {count(came, 'rater')} to the team."
    return texts


def write(subject: ReportData) -> ReportSection | None:
    """Write the section on changes, if there were any."""
    if not subject.study:
        return None
    file = subject.study.file
    form = subject.study.settings.form
    section = ReportSection("changes", "Changes during the study")
    history = list(entries.every(file))
    texts = {entry.number: deviations.public_text(entry, {}) for entry in history if entry.action in LISTED_ACTIONS}
    texts |= _team_changes(history, subject.evidence.first_answer_time())
    events = [
        [moment(entry.when), subject.names.text(texts[entry.number])] for entry in history if entry.number in texts
    ]
    note = "Stored answers were not rewritten."
    section.add(ReportTable("study-changes", "Changes during the study", ("When", "Change"), events, "ll", note))
    section.add_method(*map(subject.names.text, offer_sentences(form)))
    figures = [row for effect in merged_labels.effects(file) for row in _add_merge(section, subject, effect)]
    header = ("Question", "Labels", "Measure", "Agreement", "Rated twice")
    note = "Both rows are of the same answers, with 95% intervals."
    section.add(ReportTable("merged-labels", "Agreement before and after merging", header, figures, "lllrr", note))
    return section if section.blocks else None
