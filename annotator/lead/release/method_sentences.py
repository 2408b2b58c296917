"""Says how the labels were made, in the sentences that the dataset card and the Croissant metadata share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from annotator.base.words import count
from annotator.lead.analysis.agreement.views import own_measures, reading_sentence
from annotator.lead.checks import pii_detection
from annotator.lead.core import study_details
from annotator.lead.release.release_content import ReleaseContent
from annotator.lead.report import changes, part_sentences, run_sentences
from annotator.lead.report.report_data import STAND_INS
from annotator.model import intervals, parts
from annotator.model.cases import Status
from annotator.model.findings import Remedy
from annotator.model.releases import TEST, TextPlace
from annotator.model.results import Agreement
from annotator.model.settings import OnDisagreement
from annotator.model.study_details import Fact
from annotator.store.key import output_queries, remedies

NEEDED = ("licence", "intended_use", "data_source", "consent", "personal_data", "authors")  # The lead is warned.
AS_GIVEN = ("authors", "contact", "citation", "url", "licence")  # An author may have rated too.
_ON_DISAGREEMENT = {
    OnDisagreement.EXPERT: "went to an expert",
    OnDisagreement.EXTRA_RATER: "went to further raters",
    OnDisagreement.MERGE: "were merged by a rule",
}


@dataclass(frozen=True, slots=True)
class MethodsText:
    """The description of a release, with names and private data masked."""

    title: str
    summary: str
    protocol: list[str]
    agreement: list[str]
    per_item: str
    left_out: list[str]
    facts: Mapping[str, Fact]
    systems: Mapping[str, str]  # With their configurations.


def _figure(name: str, value: float, interval: tuple[float, float] | None) -> str:
    return f"{name} {intervals.in_sentence(value, interval, '.3f')}"


def _agreement(agreement: Agreement, noun: str) -> str:
    if agreement.comment:
        return f"{agreement.name}: {agreement.note}"
    figures = []
    if agreement.alpha is not None:
        figures.append(_figure(f"Krippendorff's alpha ({agreement.level})", agreement.alpha, agreement.interval))
    if agreement.observed is not None:
        figures.append(f"raw agreement {agreement.observed:.1%}")
    for measure in own_measures(agreement):
        figures.append(_figure(measure.name, measure.value, measure.interval))
    basis = (
        f"on {count(agreement.judgments, 'answer')} to {agreement.counted(noun)}, by {count(agreement.raters, 'rater')}"
    )
    summary = f"{agreement.name}: {', '.join(figures) or 'agreement is undefined'}, {basis}."
    return " ".join(filter(None, [summary, reading_sentence(agreement), agreement.note]))


def _parts(content: ReleaseContent) -> Iterator[str]:
    """Yield what each question is repeated over, and how its labels make a score."""
    form = content.form
    mask = partial(content.redactor.prose, place=TextPlace.CARD)
    for question in form.questions.values():
        each = question.each
        if not each:
            continue
        noun = parts.noun(each)
        found = list(content.parts[each])
        sentences = [
            f"{question.name} has a label for {part_sentences.each_phrase(each)}.",
        ]
        if question.score:
            sentences.append(f"A label earns {part_sentences.credit_of(question, mask)}.")
            sentences.append(
                f"The score is “{question.score}”. {parts.score_meaning(question.score, question.about.value, noun)}"
            )
        if content.counts.made_here:
            sentences.append(part_sentences.stopping(question))
            sentences.append(part_sentences.hidden_from_raters(form, each, found))
        yield " ".join(filter(None, sentences))
    if splitting := part_sentences.splitting(content.file, form):
        yield f"{splitting} The items hold the offsets."


def _protocol(content: ReleaseContent) -> Iterator[str]:
    plan = content.context.settings.plan
    counts = content.counts
    share = f" on {plan.overlap_share:.0%} of the items, and one elsewhere" if plan.overlap_share < 1 else ""
    yield f"The plan asked for {count(plan.overlap, 'rater')} for each {content.form.unit_noun}{share}."
    if extra := content.context.extra_units:
        yield f"Beside the plan, {count(len(extra), content.form.unit_noun)} had a number of raters of their own."
    name_of = partial(content.redactor.identifier, place=TextPlace.SETTINGS)
    yield from run_sentences.sentences(content.file, content.context.settings, name_of)
    yield from _parts(content)
    for handling, words in _ON_DISAGREEMENT.items():
        names = [
            question.name
            for question in content.form.questions.values()
            if (question.on_disagreement or plan.on_disagreement) is handling
        ]
        if names:
            yield f"By the plan, disagreements on {', '.join(names)} {words}."
    for sentence in changes.release_sentences(content.form):
        yield content.redactor.prose(sentence, TextPlace.CARD)
    if counts.statuses:
        experts = f", and the rulings by {count(len(counts.experts), 'expert')}" if counts.experts else ""
        yield f"The published judgments are by {count(len(counts.raters), 'rater')}{experts}."
        if counts.stand_ins and counts.stand_ins == counts.raters:
            yield STAND_INS
        if counts.simulated:
            yield f"Simulated raters among them: {len(counts.simulated):,}."
        if counts.set_aside:
            yield f"Raters among them who were set aside, and count in no label or alpha: {len(counts.set_aside):,}."
        statuses = (f"{counts.statuses[status]:,} {status}" for status in Status if counts.statuses[status])
        yield f"The published labels are: {', '.join(statuses)}."
    if counts.empty:
        stops = any(question.stops_at_failure for question in content.form.questions.values())
        after_failure = ", or a part came after the first failure" if stops else ""
        yield (
            f"Not counted there: {count(counts.empty, 'row')} with no value, where a question was optional and left "
            f"blank, or did not apply{after_failure}."
        )
    if counts.scripted:
        yield f"Of the answers, a script submitted {counts.scripted:,}, so it is not known who or what gave them."
    if counts.imported:
        yield f"Of the answers, {counts.imported:,} were made elsewhere and imported, so their blinding is not known."
    if plan.suggestions:
        yield "Raters started from a model's suggestions, where an item had them."
    if counts.machines:
        machines = (content.redactor.identifier(name, TextPlace.SETTINGS) for name in sorted(counts.machines))
        yield f"Answers of models and benchmarks, which are not votes: {', '.join(machines)}."


def _left_out(content: ReleaseContent) -> Iterator[str]:
    if content.options.withhold_test:
        yield (
            f"The labels of the {TEST} split are withheld, with its judgments, gold answers, metadata and worked "
            "examples. No count of labels, figure of agreement or list of changes covers them."
        )
    if content.excluded:
        excluded = count(len(content.excluded), "item")
        yield f"The lead excluded {excluded}: absent from the tables, and counted in agreement."
    changes = (record for record in remedies.standing(content.file) if record.remedy in (Remedy.MASK, Remedy.LEVEL))
    if any(record.finding not in pii_detection.FAULTS_BY_FINDING for record in changes):
        yield "To keep them blind, raters saw some texts masked or media levelled. The release holds the originals."
    if any(content.redactor.decisions.of(secret) is not Remedy.ACCEPT for secret in content.redactor.seen):
        yield (
            "Private data is masked as [key], [e-mail], [phone] or [path], or with █ where offsets must stay. "
            "Raters may have seen it unmasked."
        )
    yield "People have pseudonyms. In free text, [name] stands for a person's name."
    if not content.options.output_metadata and output_queries.has_metadata(content.file):
        yield "The outputs' hidden metadata is left out."
    if content.lacks_extra_keys:
        which = "the withheld items' lists" if content.options.list_keys else "lists"
        yield f"The entries of {which} had further keys, which raters did not see. Those are left out."
    if not content.options.notes:
        reasons = " and experts' reasons" if content.options.withhold_test else ""
        yield f"Raters' notes{reasons} are left out."


def _redacted_fact(content: ReleaseContent, fact: Fact) -> Fact:
    text = (
        content.redactor.signed(fact.text)
        if fact.name in AS_GIVEN
        else content.redactor.prose(fact.text, TextPlace.CARD)
    )
    return replace(fact, text=text)


def _configurations(content: ReleaseContent) -> dict[str, str]:
    redactor = content.redactor
    configurations = {}
    for name, settings in study_details.systems(content.file).items():
        if name in content.counts.systems or (settings and name in content.counts.machines):
            entries = (
                f"{redactor.prose(key, TextPlace.CARD)}: {redactor.prose(str(value), TextPlace.CARD, label=key)}"
                for key, value in settings.items()
            )
            configurations[redactor.identifier(name, TextPlace.SETTINGS)] = "; ".join(entries)
    return configurations


def describe(content: ReleaseContent, facts: Mapping[str, Fact]) -> MethodsText:
    """Describe the release. Every text passes through the redactor, which notes the private data in it."""
    votes = content.counts.votes
    systems = content.counts.systems
    title = " ".join(content.redactor.prose(content.form.title, TextPlace.CARD).split()) or "Labels"
    released_facts = {name: _redacted_fact(content, fact) for name, fact in facts.items()}
    configurations = _configurations(content)
    questions = count(len(content.form.questions), "question")
    summary = f"Labels and judgments of {questions} on {count(len(content.item_rows), 'item')}"
    if systems:
        summary += f", with the outputs of {count(len(systems), 'system')}"
    vote_counts = [f"{count(number, 'vote')} each for {count(votes[number], 'label')}" for number in sorted(votes)]
    return MethodsText(
        title=title,
        summary=f"{summary}.",
        protocol=list(_protocol(content)),
        agreement=[
            _agreement(agreement, content.form.questions[agreement.name].about.value)
            for agreement in content.agreement
            if agreement.judgments or content.form.questions[agreement.name].required
        ],
        per_item=f"{', '.join(vote_counts) or 'No vote is published'}.",
        left_out=list(_left_out(content)),
        facts=released_facts,
        systems=configurations,
    )
