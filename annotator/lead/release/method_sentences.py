"""How the labels were made, in the sentences that the dataset card and the Croissant metadata share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from annotator.base.words import count
from annotator.lead.checks import private_details
from annotator.lead.core import study_details
from annotator.lead.release.table_rows import Gathered
from annotator.model.cases import Status
from annotator.model.findings import Remedy
from annotator.model.releases import TEST, TextPlace
from annotator.model.reports import Agreement
from annotator.model.settings import OnDisagreement
from annotator.model.study_details import Fact
from annotator.store.key import remedies

NEEDED = ("licence", "intended_use", "data_source", "consent", "personal_data", "authors")  # The lead is warned.
AS_GIVEN = ("authors", "contact", "citation", "url", "licence")  # An author may have rated too.
_THEN = {
    OnDisagreement.EXPERT: "went to an expert",
    OnDisagreement.EXTRA_RATER: "went to further raters",
    OnDisagreement.MERGE: "were merged by a rule",
}


@dataclass(frozen=True, slots=True)
class Story:
    title: str
    summary: str
    protocol: list[str]
    agreement: list[str]
    per_item: str
    left_out: list[str]
    facts: Mapping[str, Fact]
    systems: Mapping[str, str]  # With their configurations.


def _figure(name: str, value: float, interval: tuple[float, float] | None) -> str:
    return f"{name} {value:.3f} " + (
        "(95% interval {:.3f} to {:.3f})".format(*interval) if interval else "(no interval)"
    )


def _agreement(one: Agreement) -> str:
    figures = [_figure(f"Krippendorff's alpha ({one.level})", one.alpha, one.interval)] if one.alpha is not None else []
    figures += [f"raw agreement {one.observed:.1%}"] if one.observed is not None else []
    figures += [_figure(own.name.replace("_", " "), own.value, own.interval) for own in one.measures]
    base = f"on {count(one.judgments, 'answer')} to {count(one.units, 'unit')}, by {count(one.raters, 'rater')}."
    said = f"{one.name}: {', '.join(figures) or 'agreement is undefined'}, {base}"
    return f"{said} {one.note}".strip()


def _protocol(got: Gathered) -> Iterator[str]:
    plan = got.context.settings.plan
    counts = got.counts
    share = f" on {plan.overlap_share:.0%} of the items, and one elsewhere" if plan.overlap_share < 1 else ""
    yield f"The plan asked for {count(plan.overlap, 'rater')} for each unit{share}."
    for then, words in _THEN.items():
        names = [
            one.name for one in got.form.questions.values() if (one.on_disagreement or plan.on_disagreement) is then
        ]
        if names:
            yield f"By the plan, disagreements on {', '.join(names)} {words}."
    if counts.statuses:
        yield f"The published judgments are by {count(len(counts.raters), 'rater')}" + (
            f", and the rulings by {count(len(counts.experts), 'expert')}." if counts.experts else "."
        )
        found = (f"{counts.statuses[one]:,} {one}" for one in Status if counts.statuses[one])
        yield f"The published labels are: {', '.join(found)}."
    if counts.imported:
        yield f"Of the answers, {counts.imported:,} were made elsewhere and imported, so their blinding is not known."
    if plan.suggestions:
        yield "Raters started from a model's suggestions, where an item had them."
    if counts.machines:
        machines = (got.redactor.identifier(name, TextPlace.SETTINGS) for name in sorted(counts.machines))
        yield f"Answers of models and benchmarks, which are not votes: {', '.join(machines)}."


def _left_out(got: Gathered) -> Iterator[str]:
    if got.options.withhold_test:
        yield (
            f"The labels of the {TEST} split are withheld, with its judgments, gold answers, metadata and worked "
            "examples. No count of labels, figure of agreement or list of changes covers them."
        )
    if got.excluded:
        yield f"The lead excluded {count(len(got.excluded), 'item')}: absent from the tables, and counted in agreement."
    changes = (record for record in remedies.standing(got.file) if record.remedy in (Remedy.MASK, Remedy.LEVEL))
    if any(record.finding not in private_details.FAULTS_BY_FINDING for record in changes):
        yield "To keep them blind, raters saw some texts masked or media levelled. The release holds the originals."
    if any(got.redactor.decisions.of(secret) is not Remedy.ACCEPT for secret in got.redactor.seen):
        yield (
            "Private data is masked as [key], [e-mail], [phone] or [path], or with █ where offsets must stay. "
            "Raters may have seen it unmasked."
        )
    yield "People have pseudonyms. In free text, [name] stands for a person's name."
    if not got.options.notes:
        yield "Raters' notes " + "and experts' reasons " * got.options.withhold_test + "are left out."


def _fact(got: Gathered, fact: Fact) -> Fact:
    text = got.redactor.signed(fact.text) if fact.name in AS_GIVEN else got.redactor.prose(fact.text, TextPlace.CARD)
    return replace(fact, text=text)


def _configurations(got: Gathered) -> dict[str, str]:
    redactor = got.redactor
    configurations = {}
    for name, settings in study_details.systems(got.file).items():
        if name in got.counts.systems or (settings and name in got.counts.machines):
            entries = (
                f"{redactor.prose(key, TextPlace.CARD)}: {redactor.prose(str(value), TextPlace.CARD, label=key)}"
                for key, value in settings.items()
            )
            configurations[redactor.identifier(name, TextPlace.SETTINGS)] = "; ".join(entries)
    return configurations


def tell(got: Gathered, facts: Mapping[str, Fact]) -> Story:
    votes = got.counts.votes
    systems = got.counts.systems
    title = " ".join(got.redactor.prose(got.form.title, TextPlace.CARD).split()) or "Labels"
    released_facts = {name: _fact(got, fact) for name, fact in facts.items()}
    configurations = _configurations(got)
    outputs = f", with the outputs of {count(len(systems), 'system')}" * bool(systems)
    each = ", ".join(f"{count(number, 'vote')} each for {count(votes[number], 'label')}" for number in sorted(votes))
    return Story(
        title,
        f"Labels and judgments of {count(len(got.form.questions), 'question')} on "
        f"{count(len(got.held), 'item')}{outputs}.",
        list(_protocol(got)),
        [_agreement(one) for one in got.agreement],
        f"{each or 'No vote is published'}.",
        list(_left_out(got)),
        released_facts,
        configurations,
    )
