"""Writes the report's section on design: the items, the systems, the questions and how judgments were collected."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from annotator.base.words import count
from annotator.lead.analysis.evidence import QuestionEvidence
from annotator.lead.core import placements, settings, system_states
from annotator.lead.core.runs import Runs
from annotator.lead.report import part_design, run_sentences
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import Facts, Heading, ReportSection
from annotator.lead.report.study_counts import Census
from annotator.lead.report.wording import capitalised, figure, has, in_quotes, joined, prose, was
from annotator.lead.seats import seat_status
from annotator.model.seats import Role
from annotator.model.settings import About, Level, OnDisagreement, Pairing, Pairs, Purpose, RunPairs, Show
from annotator.questions.base import Question
from annotator.questions.options import Option
from annotator.stats.codes import CodedColumn, crossed, first_rows
from annotator.store import open_half
from annotator.store.key import ledger, page_records, protocol, seats, units

_ABOUT = {About.ITEM: "the item", About.OUTPUT: "each output", About.COMPARISON: "the outputs side by side"}
_SHOWN = {Show.ONE: "one at a time", Show.PAIR: "in pairs", Show.ALL: "all together"}
_DISPUTES = {
    OnDisagreement.EXPERT: "Goes to an expert",
    OnDisagreement.EXTRA_RATER: "Goes to further raters, and then to an expert",
    OnDisagreement.MERGE: "Is merged",
}
_PURPOSES = {
    Purpose.TIE_BREAK: "tie-break",
    Purpose.GOLD: "gold task",
    Purpose.REPEAT: "repeat",
    Purpose.PRACTICE: "practice task",
}
# What an answer in a plain table is. With no question to say it, the level is all that is known.
_TABLE_ANSWERS = {
    Level.NOMINAL: "a choice of one option",
    Level.ORDINAL: "a rating on a scale",
    Level.INTERVAL: "a rating on a scale",
    Level.RATIO: "a number",
    Level.MASI: "a choice of any number of options",
    Level.JACCARD: "a choice of any number of options",
    Level.KENDALL: "a ranking",
    Level.MIRRORED: "a pairwise preference",
}
_MAX_OPTIONS = 30
_MAX_SOURCES = 12
_FEW_ITEMS = 30
_LARGEST_SPELLED_NUMBER = 10


def _value_range(asked: QuestionEvidence) -> str:
    """Return a numeric question's range as the end of a phrase, or nothing for another question."""
    values = (asked.question and asked.question.offered_numbers()) or asked.domain  # A slider lists no domain.
    numeric = asked.level in (Level.ORDINAL, Level.INTERVAL, Level.RATIO) and values
    if not numeric or not all(isinstance(value, int | float) for value in values):
        return ""
    ends = f"from {figure(min(values), 'g')} to {figure(max(values), 'g')}"
    return f" {ends}" if asked.question else f", with values {ends}"


def _answer_phrase(asked: QuestionEvidence) -> str:
    """Say what an answer is, such as "a rating on a scale from 1 to 5"."""
    phrase = asked.question.answer_phrase if asked.question else _TABLE_ANSWERS[asked.level]
    return phrase + _value_range(asked)


def _disagreement_rule(question: Question, study: StudyFacts) -> str:
    handling = study.settings.on_disagreement(question)
    rule = f", by {in_quotes(question.rule)}" if handling is OnDisagreement.MERGE and question.rule else ""
    within = ""
    if question.tolerance and question.mark_unit:
        within = f" Two marks count as the same from an overlap of {1 - question.tolerance:.0%} of their union."
    elif question.tolerance:
        within = f" Answers within {question.tolerance:g} count as agreeing."
    return f"{_DISPUTES[handling]}{rule}.{within}"


def _option_words(option: Option) -> str:
    remarks = [f"includes {joined(merged.caption for merged in option.includes)}"] if option.includes else []
    if option.retired:
        remarks.append("retired")
    return f"{option.caption} ({', '.join(remarks)})" if remarks else option.caption


def _question_facts(subject: ReportData, asked: QuestionEvidence) -> Iterator[tuple[str, str]]:
    question = asked.question
    study = subject.study
    if question and study:
        yield "Wording", subject.names.text(prose(in_quotes(question.prompt), question.help))
    yield "Answer", f"{capitalised(_answer_phrase(asked))}, about {_ABOUT[asked.about]}"
    yield from part_design.facts(subject, asked)
    if question and study:
        captions = [subject.names.text(_option_words(option)) for option in question.options]
        if captions:
            more = "; …" if len(captions) > _MAX_OPTIONS else ""
            yield count(len(captions), "option"), "; ".join(captions[:_MAX_OPTIONS]) + more
        if not question.required:
            answered = any(asked is other for other in subject.questions)
            yield "Optional", "Raters could leave it blank" if answered else "No rater answered it"
        if question.when:
            yield "Asked", f"Only after certain answers to {in_quotes(subject.question_title(question.when.name))}"
        yield "A disagreement", _disagreement_rule(question, study)
    elif asked.level is Level.NOMINAL and asked.domain:
        yield "Values given", joined((subject.names.text(str(value)) for value in asked.domain), _MAX_OPTIONS)


def _raters_of_each(questions: Sequence[QuestionEvidence]) -> list[int]:
    """Count the raters who answered any of some questions, for each item, output or comparison that has one."""
    answers = [asked.counted_in_columns() for asked in questions]
    items = CodedColumn.joined([records.items for records in answers]).distinct()
    systems = CodedColumn.joined([records.shapes.map(attrgetter("systems")) for records in answers]).distinct()
    raters = CodedColumn.joined([records.raters for records in answers]).distinct()
    judged = crossed(items.codes, systems.codes)
    once_per_rater = first_rows(crossed(judged, raters.codes))
    return list(np.bincount(judged[once_per_rater]).tolist())


def _overlap_sentence(subject: ReportData) -> str:
    """Say how many raters judged each thing. One who answered any question about it has judged it."""
    if not subject.names_raters:
        return "The table does not say who or what judged."
    required = [asked for asked in subject.questions if not asked.question or asked.question.required]
    questions = required or subject.questions
    nouns = [asked.about.value for asked in questions]
    sizes = _raters_of_each(questions)
    if not sizes:
        return ""
    if subject.has_only_stand_ins and max(sizes) == 1:  # It may be the verdict of several people.
        return f"The source gives one judgment for each {' or '.join(dict.fromkeys(nouns))}."
    opening = "Each"
    if subject.any_apart("set_aside"):
        opening = "Without the raters who were set aside, each"
    judged = f"{opening} {' or '.join(dict.fromkeys(nouns))} was judged by"
    least = min(sizes)
    most = max(sizes)
    if least == most:
        return f"{judged} {count(most, 'rater')}."
    return f"{judged} {least:,} to {most:,} raters, {sum(sizes) / len(sizes):.1f} on average."


def _questions_sentence(subject: ReportData) -> str:
    kinds: dict[str, list[QuestionEvidence]] = defaultdict(list)
    for asked in subject.evidence.asked.values():
        if subject.answers[asked.name]:
            kinds[_answer_phrase(asked)].append(asked)
    if not kinds:
        return ""
    if not subject.study or subject.study.census.imported:  # The wording that raters had is not known.
        clauses = [
            f"each answer{subject.on_questions(*(asked.name for asked in questions))} was {kind}"
            for kind, questions in kinds.items()
        ]
        return f"{capitalised('; '.join(clauses))}."
    prompts = [
        f"{in_quotes(subject.names.text(asked.prompt))} ({kind})"
        for kind, questions in kinds.items()
        for asked in questions
    ]
    return f"The {'questions were' if len(prompts) > 1 else 'question was'} {joined(prompts, 6)}."


def _totals_sentence(subject: ReportData) -> str:
    if not subject.judgments:
        return "No judgments have been made yet."
    study = subject.study
    names = (name for answers in subject.answers.values() for answer in answers for name in answer.systems)
    systems = study.census.systems if study else {subject.evidence.runs.system(name) for name in names}
    given = count(subject.judgments, subject.judgment_noun)
    source = f"{subject.raters_phrase} gave" if subject.names_raters else "The table holds"
    totals = f"{source} {given} on {count(len(subject.items), 'item')}"
    controls = subject.controls.intersection(systems)
    if systems:
        totals += f", with outputs of {count(len(systems) - len(controls), 'system')}"
    if controls:
        totals += f" and {count(len(controls), 'control')} ({joined(sorted(controls))})"
    # A sentence does not start with digits.
    if len(subject.raters) > _LARGEST_SPELLED_NUMBER and not subject.has_only_stand_ins:
        return f"In all, {totals}."
    return f"{prose(totals)}."


def _add_summary(section: ReportSection, subject: ReportData) -> None:
    sentences = [_totals_sentence(subject)]
    if subject.study:
        purposes = subject.study.census.purposes
        if extra := [count(purposes[purpose], noun) for purpose, noun in _PURPOSES.items() if purposes[purpose]]:
            sentences.append(f"The judgments include {joined(extra)}.")
    section.add_method(*sentences, _questions_sentence(subject), _overlap_sentence(subject))
    section.add_method(*part_design.method_sentences(subject))
    if 0 < len(subject.items) < _FEW_ITEMS:
        section.limits.append(f"The figures rest on only {count(len(subject.items), 'item')}.")


def _browser_sentence(study: StudyFacts) -> str:
    """Say how many of those who judged were sent pages for the browser, if any were."""
    judged = open_half.who_judged(study.file)
    with_pages = sum(bool(page_records.written(study.file, rater)) for rater in judged)
    if not with_pages:
        return ""
    return f"Tasks were sent to {with_pages:,} of {count(len(judged), 'rater')} as an offline page for a web browser."


def _script_sentence(census: Census) -> str:
    """Say how many judgments a script submitted, if any."""
    if not census.scripted:
        return ""
    which = "All judgments" if census.scripted == census.judgments else f"{census.scripted:,} of the judgments"
    verb = "were" if census.scripted == census.judgments else was(census.scripted)
    return f"{which} {verb} submitted by a script, and not in Annotator’s window."


def _pairings(study: StudyFacts) -> list[Pairing]:
    return [*settings.earlier_pairings(study.file), study.settings.pairing]


def _pairing_phrase(study: StudyFacts, pairing: Pairing) -> str:
    if pairing.pairs is Pairs.SAMPLE:
        return f"a balanced sample of {count(pairing.per_item, 'pair')} for each item"
    if pairing.pairs is Pairs.BASELINE:
        return f"each system against {pairing.baseline}"
    if Runs.of(study.file) and pairing.runs is not RunPairs.ALL:
        return "all pairs that the rule for runs allows"
    return "all pairs of an item’s outputs"


def _outside_plan(study: StudyFacts) -> str:
    """Name the systems for which the plan's pairs and overlap do not hold, if there are any."""
    last_items = placements.new_systems(study.file)
    in_batches = set(last_items)
    in_plan_later = {name for name, last in last_items.items() if units.is_drawn_after(study.file, name, last)}
    groups = {
        "judged only in batches": in_batches - in_plan_later,
        "judged in batches, and under the plan on items added since": in_plan_later,
        "further judgments in batches": placements.systems(study.file) - in_batches,
        "no tasks yet": system_states.waiting(study.file),
        "no work since retirement": system_states.retired(study.file),
    }
    return "; ".join(f"{joined(sorted(names), 12)} ({how})" for how, names in groups.items() if names)


def _add_collection(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    """Describe where and when the judgments were collected, and what was on screen."""
    census = study.census
    form = study.settings.form
    imported = census.imported.total()
    if imported:
        files = joined(map(subject.names.file, census.imported), 3)
        which = f"Of the judgments, {imported:,} {was(imported)}" if census.made_here else "All judgments were"
        section.methods.append(f"{which} collected elsewhere and imported.")
        section.add(
            f"{which} collected elsewhere, and imported from {files}. "
            "The settings here may not be those that their raters had."
        )
    if census.made_here:
        first = min(census.days)
        last = max(census.days)
        days = f"on {first}" if first == last else f"from {first} to {last}"
        shown = f" Tasks presented outputs {_SHOWN[form.outputs.show]}." if form.outputs else ""
        which = "The other judgments" if imported else "Judgments"
        section.add_method(f"{which} were recorded {days} in Annotator.{shown}", _script_sentence(census))
        if about_pages := _browser_sentence(study):
            section.add_method(about_pages)
        if census.scripted:
            section.chief_limits.append(f"{_script_sentence(census)} The study cannot show who or what answered.")
        if census.scripted < census.made_here:
            section.add(
                "Annotator sets no time limit, and lets raters pause, go back, skip, say that they are "
                "unsure and leave a note. The study does not record whether a timed judgment came from a person "
                "or from a script."
            )
    if about_runs := run_sentences.sentences(study.file, study.settings):
        if _outside_plan(study):
            about_runs.append("Systems that were placed in batches or retired had only a part of these tasks.")
        section.add_method(*about_runs)
    sides = [detail["pixels"] for _, detail in ledger.details(study.file, "packet") if "pixels" in detail]
    if sides and any(field and field.kind == "image" for field in (*form.fields, form.outputs)):
        sentence = f"Larger images were scaled down for raters, to as few as {min(sides):,} pixels on the longer side."
        section.add_method(sentence)
        section.limits.append(f"{sentence} Finer detail could not be judged.")
    fields = [
        f"{subject.names.text(field.caption)} ({field.kind}{', for experts only' if field.experts_only else ''})"
        for field in form.fields
    ]
    entries = [("Fields on screen", joined(fields, 20) or "None")]
    if form.outputs:
        entries.append(("Outputs on screen", f"{capitalised(form.outputs.kind)}, {_SHOWN[form.outputs.show]}"))
    if form.outputs and form.outputs.show is Show.PAIR:
        pairings = [_pairing_phrase(study, pairing) for pairing in _pairings(study)]
        entries.append(("Pairs in the plan", ". Then, for new work: ".join(map(capitalised, pairings))))
        if len(pairings) > 1:
            section.add_method(
                f"The pairing was changed for new work after rating had begun: first {'; then '.join(pairings)}."
            )
    if extra := units.extra(study.file):
        entries.append(("Chosen beside the plan", f"{count(len(extra), form.unit_noun)}, with an overlap of their own"))
    if outside := _outside_plan(study):
        entries.append(("Outside the plan", outside))
    plan = study.settings.plan
    overlap = count(plan.overlap, "rater")
    if plan.overlap_share < 1:
        overlap += f" on {plan.overlap_share:.0%} of the items, and one on the rest"
    entries.append(("Overlap in the plan", overlap))
    section.add(Facts(entries))
    if census.undone and subject.judgments:
        section.chief_limits.append(
            f"Rating is not finished: {count(census.undone, 'task')} {has(census.undone)} not come back."
        )


def _add_seats(section: ReportSection, study: StudyFacts) -> None:
    """Describe the numbered seats, from their tasks and judgments as they stand."""
    all_seats = seat_status.every(study.file)
    if not all_seats:
        return
    worked = [seat for seat in all_seats if seat.done and not seat.set_aside]
    roles = Counter(seat.role for seat in worked)
    has_outputs = study.settings.form.outputs
    layout = f"Tasks were laid out over {count(seats.lines(study.file), 'numbered seat')}"
    if has_outputs:
        layout += ", counterbalanced over items and systems, and in a balanced order within each seat"
    sentences = [f"{layout}."]
    if has_outputs and study.settings.plan.once_per_item and not seats.any_item_judged_twice(study.file):
        sentences.append("No rater judged one item in two different tasks, other than as a repeat or for practice.")
    finished = sum(seat.complete for seat in worked)
    sentences.append(f"Of {count(len(worked), 'seated rater')} whose work counts, {finished:,} finished.")
    if stood_in := sum(seat.role is Role.SEAT and seat.stands_for is not None for seat in worked):
        sentences.append(f"Spares that replaced a seat: {stood_in:,}.")
    if roles[Role.SPARE]:
        sentences.append(f"Spares that were used besides: {roles[Role.SPARE]:,}.")
    if roles[Role.SPLIT]:
        sentences.append(f"Second people in a seat, counted as raters of their own: {roles[Role.SPLIT]:,}.")
    section.add_method(*sentences)
    if shared := sum(seat.shared and not seat.set_aside for seat in all_seats):
        section.limits.append(f"Two people may have used {count(shared, 'seat')}, and were counted as one rater.")


def _add_items(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    held = len(subject.evidence.metadata)
    judged = len(subject.items)
    planned = study.settings.plan.items
    with_judgment = f", and {judged:,} {has(judged)} a judgment" if judged else ""
    section.add(Heading("Items"), f"The study holds {count(held, 'item')}{with_judgment}.")
    sources = ledger.sources(study.file)
    for sample in (source["sample"] for source in sources if source["sample"]):
        drawn = sum(share["drawn"] for share in sample["shares"])
        strata = f", stratified by {joined(map(in_quotes, sample['strata']))}" if sample["strata"] else ""
        section.add_method(
            f"A random sample of {drawn:,} was drawn from {count(sample['population'], 'item')}{strata}."
        )
    if 0 < planned < held:
        section.add(f"The plan takes a random sample of {planned:,} of them.")
    rows = [
        [subject.names.file(source["file"]), f"{source['rows']:,}", source["sha256"][:16] or "–"] for source in sources
    ]
    rows += [
        [f"{subject.names.file(detail['file'])} (corrections)", f"{len(detail['items']):,}", "–"]
        for detail in (event.detail for event in protocol.events(study.file, "corrected"))
        if detail.get("file")
    ]
    note = f"Not listed: {count(len(rows) - _MAX_SOURCES, 'further file')}." if len(rows) > _MAX_SOURCES else ""
    header = "File", "Rows", "SHA-256 begins"
    section.add(ReportTable("sources", "Files of items and outputs", header, rows[:_MAX_SOURCES], "lrl", note))


def _add_systems(section: ReportSection, subject: ReportData) -> None:
    configurations = {name: given for name, given in subject.declared.systems.items() if given}
    systems = subject.evidence.systems
    if not (systems or configurations):
        return
    section.add(Heading("Systems"))
    for name, configuration in configurations.items():
        section.add(
            Facts([(key, subject.names.text(str(value), label=key)) for key, value in configuration.items()], name)
        )
    if unconfigured := [name for name in systems if name not in configurations and name not in subject.controls]:
        section.add(
            f"No configuration, such as a version, a prompt or a temperature, is given for {joined(unconfigured, 12)}."
        )


def write(subject: ReportData) -> ReportSection:
    """Write the section on design."""
    section = ReportSection("design", "Design")
    _add_summary(section, subject)
    if study := subject.study:
        _add_collection(section, subject, study)
        _add_seats(section, study)
        _add_items(section, subject, study)
    else:
        columns = joined(
            "one for each rater" if role == "raters" else f"{in_quotes(subject.names.file(name))} as {role}"
            for role, name in subject.evidence.columns.items()
        )
        section.add(f"This report was made from a table of ratings, with the columns {columns}.")
    _add_systems(section, subject)
    section.add(Heading("Questions"))
    for asked in subject.evidence.asked.values():
        section.add(Facts(list(_question_facts(subject, asked)), asked.name))
    return section
