"""What was judged, and what was asked: the items, the systems and the questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from annotator.base.words import count
from annotator.lead.analysis.evidence import QuestionEvidence
from annotator.lead.report import seats
from annotator.lead.report.parts import Facts, Heading, ReportSection, cited, figure, has, joined, opening, prose, was
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import StudyFacts, Subject
from annotator.model.settings import About, Level, OnDisagreement, Pairs, Purpose, Show
from annotator.questions.base import Question
from annotator.store.key import ledger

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
_KINDS = {
    Level.NOMINAL: "a choice of one option",
    Level.ORDINAL: "a rating on a scale",
    Level.INTERVAL: "a rating on a scale",
    Level.RATIO: "a number",
    Level.MASI: "a choice of any number of options",
    Level.JACCARD: "a choice of any number of options",
    Level.KENDALL: "a ranking",
    Level.MIRRORED: "a pairwise preference",
    Level.GRADED: "a graded pairwise preference",
    Level.TEXT: "free text",
    Level.TRANSCRIPT: "a transcript",
    Level.SPANS: "marked spans of text",
    Level.BOXES: "boxes on an image",
    Level.POLYGONS: "polygons on an image",
    Level.SEGMENTS: "marked segments of a clip",
}
_OPTIONS = 30
_SOURCES = 12
_FEW_ITEMS = 30
_SPELLED = 10


def _range(asked: QuestionEvidence) -> str:
    numeric = asked.level in (Level.ORDINAL, Level.INTERVAL, Level.RATIO) and asked.domain
    if not numeric or not all(isinstance(one, int | float) for one in asked.domain):
        return ""
    ends = f"from {figure(min(asked.domain), 'g')} to {figure(max(asked.domain), 'g')}"
    return f" {ends}" if asked.question else f", with values {ends}"


def _settling(question: Question, study: StudyFacts) -> str:
    way = study.settings.on_disagreement(question)
    rule = f", by {cited(question.rule)}" if way is OnDisagreement.MERGE and question.rule else ""
    within = f" Answers within {question.tolerance:g} count as agreeing." * bool(question.tolerance)
    return f"{_DISPUTES[way]}{rule}.{within}"


def _question(subject: Subject, asked: QuestionEvidence) -> Iterator[tuple[str, str]]:
    question = asked.question
    study = subject.study
    if question and study:
        yield "Wording", subject.names.text(prose(cited(question.prompt), question.help))
    yield "Answer", f"{opening(_KINDS[asked.level])}{_range(asked)}, about {_ABOUT[asked.about]}"
    if question and study:
        captions = [subject.names.text(one.caption) for one in question.options]
        if captions:
            yield count(len(captions), "option"), "; ".join(captions[:_OPTIONS]) + "; …" * (len(captions) > _OPTIONS)
        if question.when:
            yield "Asked", f"Only after certain answers to {cited(question.when.name)}"
        yield "A disagreement", _settling(question, study)
    elif asked.level is Level.NOMINAL and asked.domain:
        yield "Values given", joined((subject.names.text(str(one)) for one in asked.domain), _OPTIONS)


def _overlap(subject: Subject) -> str:
    sizes = [
        size
        for asked in subject.evidence.asked.values()
        for size in Counter((one.item, one.systems) for one in asked.counted()).values()
    ]
    if not sizes:
        return ""
    nouns = " or ".join(dict.fromkeys(one.about.value for one in subject.evidence.asked.values()))
    least = min(sizes)
    most = max(sizes)
    if least == most:
        return f"Each {nouns} was judged by {count(most, 'rater')}."
    return f"Each {nouns} was judged by {least:,} to {most:,} raters, {sum(sizes) / len(sizes):.1f} on average."


def _asking(subject: Subject) -> str:
    kinds: dict[str, list[QuestionEvidence]] = defaultdict(list)
    for one in subject.evidence.asked.values():
        if any(answer.value is not None for answer in one.answers):
            kinds[_KINDS[one.level] + _range(one)].append(one)
    if not kinds:
        return ""
    if not subject.study or subject.study.census.imported:  # The wording that raters had is not known.
        said = (f"each answer{subject.on(*(one.name for one in same))} was {kind}" for kind, same in kinds.items())
        return f"{opening('; '.join(said))}."
    worded = [f"{cited(subject.names.text(one.prompt))} ({kind})" for kind, same in kinds.items() for one in same]
    return f"The {'questions were' if worded[1:] else 'question was'} {joined(worded, 6)}."


def _opening(part: ReportSection, subject: Subject) -> None:
    study = subject.study
    systems = study.census.outputs if study else {name for one in subject.answers for name in one.systems}
    outputs = f", with outputs of {count(len(systems), 'system')}" * bool(systems)
    made = f"{subject.who} gave {count(subject.judgments, 'judgment')} on {count(len(subject.items), 'item')}{outputs}"
    extra = [count(n, noun) for why, noun in _PURPOSES.items() if study and (n := study.census.purposes[why])]
    part.tell(
        f"{prose(made) if len(subject.raters) <= _SPELLED else f'In all, {made}'}."
        if subject.judgments
        else "No judgments have been made yet.",
        f"The judgments include {joined(extra)}." * bool(extra),
        _asking(subject),
        _overlap(subject),
    )
    if 0 < len(subject.items) < _FEW_ITEMS:
        part.limits.append(f"The figures rest on only {count(len(subject.items), 'item')}.")


def _collection(part: ReportSection, subject: Subject, study: StudyFacts) -> None:
    census = study.census
    form = study.settings.form
    pairing = study.settings.pairing
    imported = census.imported.total()
    if imported:
        files = joined(map(subject.names.file, census.imported), 3)
        which = f"Of the judgments, {imported:,} {was(imported)}" if census.made_here else "All judgments were"
        part.methods.append(f"{which} collected elsewhere and imported.")
        part.add(
            f"{which} collected elsewhere, and imported from {files}. "
            "The settings here may not be those that their raters had."
        )
    if census.made_here:
        first = min(census.days)
        last = max(census.days)
        days = f"on {first}" if first == last else f"from {first} to {last}"
        shown = f" Outputs were shown {_SHOWN[form.outputs.show]}." if form.outputs else ""
        part.tell(
            f"{'The other judgments' if imported else 'Judgments'} were collected {days} with the Annotator "
            f"desktop program.{shown}"
        )
        part.add(
            "The program sets no time limit, and lets raters pause, go back, skip, "
            "say that they are unsure and leave a note."
        )
    sides = [detail["pixels"] for _, detail in ledger.details(study.file, "packet") if "pixels" in detail]
    if sides and any(one and one.kind == "image" for one in (*form.fields, form.outputs)):
        said = f"Larger images were scaled down for raters, to as few as {min(sides):,} pixels on the longer side."
        part.tell(said)
        part.limits.append(f"{said} Finer detail could not be judged.")
    sees = [
        f"{subject.names.text(one.caption)} ({one.kind}{', for experts only' * one.experts_only})"
        for one in form.fields
    ]
    entries = [("Fields on screen", joined(sees, 20) or "None")]
    if form.outputs:
        entries.append(("Outputs on screen", f"{opening(form.outputs.kind)}, {_SHOWN[form.outputs.show]}"))
    if form.outputs and form.outputs.show is Show.PAIR:
        pairs = {
            Pairs.ALL: "All pairs of an item’s outputs",
            Pairs.SAMPLE: f"A balanced sample of {count(pairing.per_item, 'pair')} for each item",
            Pairs.BASELINE: f"Each system against {pairing.baseline}",
        }
        entries.append(("Pairs in the plan", pairs[pairing.pairs]))
    plan = study.settings.plan
    partly = f" on {plan.overlap_share:.0%} of the items, and one on the rest" * (plan.overlap_share < 1)
    part.add(Facts([*entries, ("Overlap in the plan", count(plan.overlap, "rater") + partly)]))
    if census.undone and subject.judgments:
        part.limits.append(
            f"Rating is not finished: {count(census.undone, 'task')} {has(census.undone)} not come back."
        )


def _items(part: ReportSection, subject: Subject, study: StudyFacts) -> None:
    held = len(subject.evidence.metadata)
    judged = len(subject.items)
    most = study.settings.plan.items
    part.add(
        Heading("Items"),
        f"The study holds {count(held, 'item')}{f', and {judged:,} {has(judged)} a judgment' * bool(judged)}.",
    )
    sources = ledger.sources(study.file)
    for sample in (one["sample"] for one in sources if one["sample"]):
        drawn = sum(share["drawn"] for share in sample["shares"])
        strata = f", stratified by {joined(map(cited, sample['strata']))}" * bool(sample["strata"])
        part.tell(f"A random sample of {drawn:,} was drawn from {count(sample['population'], 'item')}{strata}.")
    if 0 < most < held:
        part.add(f"The plan takes a random sample of {most:,} of them.")
    rows = [[subject.names.file(one["file"]), f"{one['rows']:,}", one["sha256"][:16] or "–"] for one in sources]
    more = f"Not listed: {count(len(rows) - _SOURCES, 'further file')}." * (len(rows) > _SOURCES)
    part.add(
        ReportTable(
            "sources", "Files of items and outputs", ("File", "Rows", "SHA-256 begins"), rows[:_SOURCES], "lrl", more
        )
    )


def _systems(part: ReportSection, subject: Subject) -> None:
    given = {name: settings for name, settings in subject.declared.systems.items() if settings}
    systems = subject.evidence.systems
    if not (systems or given):
        return
    part.add(Heading("Systems"))
    for name, settings in given.items():
        part.add(Facts([(key, subject.names.text(str(value), label=key)) for key, value in settings.items()], name))
    if bare := [name for name in systems if name not in given]:
        part.add(f"No configuration, such as a version, a prompt or a temperature, is given for {joined(bare, 12)}.")


def write(subject: Subject) -> ReportSection:
    part = ReportSection("design", "Design")
    _opening(part, subject)
    if study := subject.study:
        _collection(part, subject, study)
        seats.write(part, study)
        _items(part, subject, study)
    else:
        columns = joined(
            "one for each rater" if role == "raters" else f"{cited(subject.names.file(name))} as {role}"
            for role, name in subject.evidence.columns.items()
        )
        part.add(f"This report was made from a table of ratings, with the columns {columns}.")
    _systems(part, subject)
    part.add(
        Heading("Questions"), *(Facts([*_question(subject, one)], one.name) for one in subject.evidence.asked.values())
    )
    return part
