"""Takes an automatic verdict in the outputs' metadata as a judge, and says how often it is wrong."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from math import isclose

import numpy as np

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import count, listed, quoted
from annotator.formats.ratings import output_keys
from annotator.lead.analysis import automatic_verdicts, pass_fail
from annotator.lead.analysis.agreement.coded_answers import in_order
from annotator.lead.analysis.evidence import Evidence, OutputKey, QuestionEvidence, Rated
from annotator.lead.analysis.judges import figures, judge_summary, step_outcomes
from annotator.lead.analysis.judges.alignment import People, judge_of
from annotator.lead.analysis.pass_fail import FAIL, PASS
from annotator.lead.analysis.systems import ranking
from annotator.lead.analysis.systems.records import RankingMethod
from annotator.model import intervals
from annotator.model.cases import FinalLabel
from annotator.model.judges import Judged, JudgeReport, JudgeTestOptions, VerdictErrors, WrongVerdict
from annotator.model.settings import About, Level
from annotator.model.settings_reader import Section
from annotator.model.tasks import RaterKind
from annotator.model.values import State
from annotator.questions.choice import Choice

_BY_STEPS = "That takes a run with no failed step as a pass, though a run can recover from one and still do its task."


def _passing(asked: QuestionEvidence) -> frozenset[Hashable] | None:
    """Return the answers that pass. A table cannot declare them, so there "yes" passes beside "no"."""
    passing = pass_fail.passing_answers(asked)
    answers = {pass_fail.plain_text(answer): answer for answer in asked.domain}
    if passing is None and not asked.question and pass_fail.has_outcomes(asked) and answers.keys() == {"yes", "no"}:
        return frozenset([answers["yes"]])
    return passing


def questions(evidence: Evidence) -> list[QuestionEvidence]:
    """Return the people's questions that pass or fail an output, and so could be what a verdict answers."""
    if not evidence.output_metadata:
        return []
    by_people = (asked for asked in evidence.asked.values() if not (asked.automatic or asked.parts))
    return [asked for asked in by_people if _passing(asked) is not None]


def offered(evidence: Evidence) -> dict[str, str]:
    """Return the prompt of each question that a verdict can be compared with, by its name."""
    prompts = {asked.name: asked.prompt for asked in questions(evidence)}
    return prompts | {asked.name: step_outcomes.prompt(asked) for asked in step_outcomes.questions(evidence)}


def evident_question(evidence: Evidence, key: str) -> QuestionEvidence | None:
    """Return the question that a verdict answers by their names: the one of its name, or the only one on success."""
    candidates = {asked.name: asked for asked in questions(evidence)}
    if key in candidates:
        return candidates[key]
    on_success = [name for name in candidates if automatic_verdicts.is_named_as_verdict(name)]
    if len(on_success) == 1 and automatic_verdicts.is_named_as_verdict(key):
        return candidates[on_success[0]]
    return None


def _question(evidence: Evidence, key: str, name: str | None) -> QuestionEvidence:
    """Return the question that a verdict answers. Ask for it unless only one can be meant."""
    candidates = {asked.name: asked for asked in questions(evidence)}
    if name:
        evidence.named(name)
    on_steps = {asked.name: asked for asked in step_outcomes.questions(evidence)}
    if name in on_steps:
        return on_steps[name]
    if on_steps and not (name or candidates):
        cure = Cure(
            "To take a run with no failed step as a pass, give --question {0}.",
            next(iter(on_steps)),
            window="To take a run with no failed step as a pass, choose “No failed step” as the question.",
        )
        raise InputError(Message("People judged steps, and not whole runs as {0} does. {1}", quoted(key), cure))
    if (name and name not in candidates) or not candidates:
        subject = f"The question {quoted(name)} does not say" if name else "No question says"
        cure = Cure(
            'Give a choice about each output its good options, such as `good = ["yes"]`.',
            window="Tick the good options of a choice about each output, under Setup > Questions.",
        )
        raise InputError(Message("{0} which outputs pass, as {1} does. {2}", subject, quoted(key), cure))
    if name or key in candidates:
        return candidates[name or key]
    if len(candidates) > 1:
        prompts = ", ".join(f"“{asked.prompt or asked.name}”" for asked in candidates.values())
        cure = Cure("Say which with --question: {0}.", listed(candidates, last=" or "), window="Choose the question.")
        raise InputError(Message("{0} could answer any of {1}. {2}", quoted(key), prompts, cure))
    return next(iter(candidates.values()))


def _as_pass_or_fail(
    asked: QuestionEvidence, passing: Collection[Hashable], key: str, verdicts: Mapping[OutputKey, bool]
) -> QuestionEvidence:
    """Return a question with each answer and label as a pass or a failure, and with the verdicts as its only judge."""

    def answer_as_outcome(answer: Rated) -> Rated:
        if answer.state is not State.ANSWERED:
            return answer
        outcome = PASS if answer.datum in passing else FAIL
        return replace(answer, value=outcome, datum=outcome, not_offered=())

    def label_as_outcome(label: FinalLabel) -> FinalLabel:
        if State.of(label.value) is not State.ANSWERED:
            return label
        return replace(label, value=PASS if label.value in passing else FAIL)

    settings = {"name": "outcome", "about": About.OUTPUT.value, "options": [PASS, FAIL]}
    return replace(
        asked,
        level=Level.NOMINAL,
        domain=(PASS, FAIL),
        question=Choice(Section(settings, "")),
        answers=list(map(answer_as_outcome, asked.answers)),
        labels=list(map(label_as_outcome, asked.labels)),
        verdicts=[
            automatic_verdicts.as_answer(output, passed, key, RaterKind.JUDGE) for output, passed in verdicts.items()
        ],
        good=(PASS,),
        automatic=True,
        level_request="",
    )


def _headline(key: str, errors: VerdictErrors, report: JudgeReport, disputed: int) -> str:
    wrong = errors.wrong
    if not wrong.count:
        return f"It is not known how often {key} is wrong: no output with a verdict has a label yet."
    passes = sum(output.false_pass for output in errors.outputs)
    failures = len(errors.outputs) - passes
    sentence = (
        f"The automatic verdict {key} is wrong on {len(errors.outputs):,} of {count(wrong.count, 'output')} with a "
        f"label ({wrong.value:.1%}, {intervals.span(wrong.interval, '.1%') or intervals.NO_INTERVAL}): "
        f"{count(passes, 'false pass', 'false passes')} and {count(failures, 'false failure')}."
    )
    if disputed:
        sentence += f" That leaves out {count(disputed, 'output')} that people dispute."
    if report.picked_by_verdict:
        sentence += " People checked some verdicts far more often than others, so it holds for those checked alone."
    return sentence


def _errors(evidence: Evidence, people: People, report: JudgeReport) -> VerdictErrors:
    """Count where the verdict and the labels differ."""
    key = report.judge
    judge = judge_of(people, key, None)
    scored = judge.judged & ~np.isnan(people.labels)
    by_people = people.labels == people.code(PASS)
    by_verdict = judge.values == people.code(PASS)
    differs = by_people != by_verdict
    outputs = []
    for unit in np.flatnonzero(scored & differs).tolist():
        item, (name,), _ = people.keys[unit]
        outputs.append(
            WrongVerdict(
                item=item,
                system="" if evidence.sealed else evidence.runs.system(name),
                run="" if evidence.sealed else evidence.runs.run(name),
                verdict=automatic_verdicts.as_written(evidence, key, (item, name)),
                false_pass=bool(by_verdict[unit]),
            )
        )
    outputs.sort(key=lambda output: (not output.false_pass, in_order(output.item), output.system, in_order(output.run)))
    wrong, false_passes, false_failures, wrong_passes, wrong_failures = (
        figures.share(differs[among], people.items[among])
        for among in (scored, scored & ~by_people, scored & by_people, scored & by_verdict, scored & ~by_verdict)
    )
    errors = VerdictErrors(
        headline="",
        wrong=wrong,
        false_passes=false_passes,
        false_failures=false_failures,
        wrong_passes=wrong_passes,
        wrong_failures=wrong_failures,
        outputs=tuple(outputs),
    )
    share_passed = people.mean((people.answers == people.code(PASS)) * 1.0)
    disputed = judge.judged & np.isnan(people.labels) & (share_passed > 0) & (share_passed < 1)
    return replace(errors, headline=_headline(key, errors, report, int(disputed.sum())))


def _with_ranked_intervals(evidence: Evidence, passing: str, report: JudgeReport) -> JudgeReport:
    """Give the verdict's own pass rates the intervals of its ranking, which allow for outputs that lack a verdict."""
    if not report.estimates:
        return report
    name = output_keys.name_of(report.judge, is_taken=report.judge in evidence.asked)
    ranked = {system.name: system for system in ranking.rank(evidence, RankingMethod(name, passing=passing)).systems}
    estimates = []
    for estimate in report.estimates:
        system = ranked.get(estimate.system)
        alone = estimate.judge
        if system and system.interval and isclose(system.score or 0, alone.value or 0, abs_tol=1e-9):
            alone = replace(alone, interval=system.interval)
        estimates.append(replace(estimate, judge=alone))
    return replace(report, estimates=tuple(estimates))


def report(evidence: Evidence, key: str, question: str | None, passing: str, options: JudgeTestOptions) -> Judged:
    """Report on an automatic verdict as on any judge, and add how often it is wrong."""
    key = automatic_verdicts.key_named(evidence, key) or key
    verdicts = automatic_verdicts.read(evidence, key, passing)
    asked = _question(evidence, key, question)
    if evidence.hides_shares(asked):  # False passes are counted among the outputs that people failed.
        evidence.require_open()
    on_steps = asked.parts is not None
    if on_steps:
        asked = step_outcomes.of_runs(asked)
    good = _passing(asked) or frozenset()
    outcomes = _as_pass_or_fail(asked, good, key, verdicts)
    judged = judge_summary.report(replace(evidence, asked={asked.name: outcomes}), asked.name, options)
    if not judged.reports:
        return judged
    judge_report = _with_ranked_intervals(evidence, passing, judged.reports[0])
    errors = _errors(evidence, People(evidence, outcomes), judge_report)
    words = listed(sorted(pass_fail.described(asked, answer) for answer in good) or ["1"], last=" or ")
    if on_steps:
        words = "no failed step"
        errors = replace(errors, headline=f"{errors.headline} {_BY_STEPS}")
    notes = [
        automatic_verdicts.how_read(evidence, key, verdicts, passing),
        f"For people it passes with {words} on “{asked.prompt or asked.name}”, and fails with any other answer.",
    ]
    if errors.wrong.interval and errors.wrong.interval[0] > 0.5:
        notes.append("The two differ more often than not. Check that they ask the same thing, the same way round.")
    return Judged((replace(judge_report, automatic=errors, notes=(*notes, *judge_report.notes)),), judged.notes)
