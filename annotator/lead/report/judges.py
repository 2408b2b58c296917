"""Whether a model judge can stand in for the people."""

from collections.abc import Sequence

from annotator.base.words import count
from annotator.lead.report.parts import (
    NONE,
    Heading,
    Notes,
    ReportSection,
    ReviewerAnswer,
    Tone,
    cited,
    figure,
    joined,
    prose,
    span,
    was,
)
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import Subject
from annotator.model.judges import SCORES, JudgeFigure, JudgeReport, JudgeStanding

_METHOD = (
    "A judge is a model, and never counts as a rater. The alternative annotator test (Calderon, Reichart and Dror, "
    "2025) leaves out each rater in turn, and asks whether the judge matches the other raters at least as well, within "
    "a margin ε. A judge passes if it does so for half of the raters or more."
)
_STANDINGS = {JudgeStanding.PASSES: "Passes", JudgeStanding.FAILS: "Does not pass", JudgeStanding.UNTESTED: "Untested"}


def _cell(one: JudgeFigure | None) -> str:
    if one is None or one.value is None:
        return NONE if one is None else "undefined"
    form = ".1%" if one.share else ".3f"
    return figure(one.value, form) + f" ({span(one.interval, form)})" * bool(one.interval)


def _summary(key: str, on: str, found: Sequence[JudgeReport]) -> ReportTable:
    score = "accuracy" if any("accuracy" in one.scores for one in found) else "mae"
    rows = [
        [
            *(one.judge, f"{one.verdicts:,}", f"{one.unparsable:,}", _cell(one.scores.get(score))),
            f"{sum(duel.won for duel in one.test.duels)} of {len(one.test.duels)}" if one.test else NONE,
            _STANDINGS[one.standing],
        ]
        for one in found
    ]
    first = "Accuracy" if score == "accuracy" else "Mean error"
    header = "Judge", "Verdicts", "Unparsable", f"{first} (95% CI)", "Raters matched", "Test"
    return ReportTable(key, f"Judges against the people{on}", header, rows, "lrrrrl")


def _details(part: ReportSection, subject: Subject, key: str, one: JudgeReport) -> None:
    who = one.judge + subject.on(one.question)
    rows = [[SCORES.get(name, name), _cell(each), NONE, f"{each.count:,}"] for name, each in one.scores.items()]
    rows += [
        [each.name, _cell(each.judge), _cell(each.people), f"{each.judge.count:,}"]
        for each in (*one.agreement, *one.biases)
    ]
    if one.flips:
        rows.append(["Changes its verdict with the order", _cell(one.flips), NONE, f"{one.flips.count:,}"])
    counts = "; ".join(f"{each.number:,} {each.what}" for each in one.counts)
    header = "Figure", "Judge (95% CI)", "People (95% CI)", "Units"
    part.add(
        Heading(who),
        one.headline,
        ReportTable(key, f"The judge {who}", header, rows, "lrrr", f"Units: {counts}." * bool(counts)),
    )
    if any(each.judge.count > each.people.count for each in one.estimates):
        joint = [
            [each.system or "All items", *map(_cell, (each.people, each.judge, each.powered))] for each in one.estimates
        ]
        note = "Both is the prediction-powered estimate: the judge’s verdicts, corrected by the people’s."
        heads = "System", "People (95% CI)", "Judge (95% CI)", "Both (95% CI)"
        part.add(ReportTable(f"{key}-joined", f"{one.estimated}, with the judge {who}", heads, joint, "lrrr", note))
    part.add(Notes([subject.names.text(note) for note in one.notes]))
    if biased := [each.name for each in one.biases if each.differs]:
        part.limits.append(
            f"The judge {who} differs from the people by more than noise in {joined(map(cited, biased))}."
        )


def write(subject: Subject) -> ReportSection | None:
    if (judged := subject.choices.judged(subject.evidence)) is None:
        return None
    part = ReportSection("judges", "Model judges")
    epsilon = subject.choices.epsilon
    part.add(prose(_METHOD, f"Here ε is {epsilon:g}.", *judged.notes))
    for n, question in enumerate(dict.fromkeys(one.question for one in judged.reports), 1):
        found = [one for one in judged.reports if one.question == question]
        part.add(_summary(f"judges-{n}", subject.on(question), found))
    for n, one in enumerate(judged.reports, 1):
        _details(part, subject, f"judge-{n}", one)
    tested = [one for one in judged.reports if one.test]
    passed = [one.judge + subject.on(one.question) for one in tested if one.standing is JudgeStanding.PASSES]
    question = "Can a model stand in?"
    test = f"the alternative annotator test (ε = {epsilon:g})"
    if not tested:
        part.answers.append(ReviewerAnswer(question, "Not tested.", "No judge shares enough answers with two raters."))
        return part
    judges = len({one.judge for one in tested})
    outcome = f"{joined(passed, 4)} passed" if passed else "none passed"
    if len(tested) == 1:
        outcome = "it passed" if passed else "it did not pass"
    part.methods.append(f"{count(judges, 'model judge')} {was(judges)} compared with the raters by {test}; {outcome}.")
    detail = f"{joined(passed, 4) or 'No judge'} passed {test}."
    verdict = "Not shown." if not passed else "Yes." if len(passed) == len(judged.reports) else "In part."
    part.answers.append(ReviewerAnswer(question, verdict, detail, Tone.GOOD if passed else Tone.PLAIN))
    return part
