"""Simulated raters and judges: how often an estimate's 95% interval holds the truth, and which judges pass."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtr

from annotator.lead.analysis.evidence import Evidence, PartEvidence, QuestionEvidence, Rated
from annotator.lead.analysis.judges.api import Judges
from annotator.model.entries import Entry
from annotator.model.judges import RECALL_GAP, SCORE_GAP, JudgeFigure, JudgeReport, JudgeStanding
from annotator.model.parts import PartScore
from annotator.model.settings import About, Level
from annotator.model.tasks import RaterKind
from annotator.model.values import State
from annotator.stats import judge_gaps
from annotator.stats.alpha import FIRST, SECOND, TIED
from annotator.stats.judge_accuracy import powered_mean

ITEMS = 2000
# The thresholds that cut a normal quality into scores, and those scores.
KINDS = {
    "win rate 50%": ([0.0], [0.0, 1.0]),
    "rate 90%": ([-1.28], [0.0, 1.0]),
    "skewed 1 to 5": ([-1.8, -1.3, -0.8, -0.1], [1.0, 2.0, 3.0, 4.0, 5.0]),
}
PICKED_ITEMS = 1000
PICKED_KINDS = {
    "rate": ([-0.8], [0.0, 1.0]),
    "wins": ([-0.4, 0.0], [0.0, 0.5, 1.0]),
    "1 to 5": KINDS["skewed 1 to 5"],
    "slider": (list(np.linspace(-3, 1.5, 100)), list(np.arange(101.0))),
}
# The chance that people check a unit. The judge flags what it scores lowest.
PICKING: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "at random, 5%": lambda flagged: np.full(len(flagged), 0.05),
    "at random, 20%": lambda flagged: np.full(len(flagged), 0.2),
    "80% of flagged, 5% of the rest": lambda flagged: np.where(flagged, 0.8, 0.05),
    "all flagged, 2% of the rest": lambda flagged: np.where(flagged, 1.0, 0.02),
    "flagged alone": lambda flagged: np.where(flagged, 0.8, 0.0),
    "5% of flagged, 30% of the rest": lambda flagged: np.where(flagged, 0.05, 0.3),
}
# Each value's share of the items, and how often a rater gives the true value and no guess.
TASKS = {
    "even label": ([0.5, 0.5], 0.85),
    "even label, weak raters": ([0.5, 0.5], 0.65),
    "10% rare": ([0.1, 0.9], 0.85),
    "5% rare of three": ([0.05, 0.35, 0.6], 0.85),
    "skewed scale": ([0.04, 0.03, 0.03, 0.05, 0.85], 0.85),
    "raters at chance": ([0.1, 0.9], 0.0),
}


def simulate(kind: str, judged: int, likeness: float, per_item: int, runs: int) -> tuple[float, float, float]:
    """The coverage of the joined interval and of the judge's alone, and the first's width over the people's."""
    random = np.random.default_rng(judged)
    (cuts, scores) = map(np.array, KINDS[kind])
    truth = np.diff(ndtr(cuts), prepend=0, append=1) @ scores
    step = 1.0 if len(scores) == 2 else np.ptp(scores) / 2
    items = np.repeat(np.arange(ITEMS), per_item)
    found = []
    for _ in range(runs):
        quality = (random.normal(size=ITEMS)[items] + random.normal(size=len(items))) / 2**0.5
        seen = likeness * quality + (1 - likeness**2) ** 0.5 * random.normal(size=len(items)) + 0.3  # It is lenient.
        people, judge = (scores[np.searchsorted(cuts, one)] for one in (quality, seen))
        joined, alone = (
            powered_mean(np.where(items < judged, people, np.nan), judge, items, step, weight).interval
            for weight in (None, 0.0)
        )
        naive = powered_mean(judge, judge, items, step).interval
        assert joined
        assert alone
        assert naive
        found.append((joined[0] <= truth <= joined[1], naive[0] <= truth <= naive[1], np.ptp(joined) / np.ptp(alone)))
    covered, by_judge, width = np.mean(found, axis=0)
    return float(covered), float(by_judge), float(width)


def random_samples(runs: int) -> None:
    """Print the coverage of the estimate where people are known to have judged a random sample."""
    print("score, items by people, judge's correlation, units an item: joined covers, judge alone covers, width")
    covered = []
    for setting in product(KINDS, (20, 50, 200), (0.3, 0.9), (1, 3)):
        joined, by_judge, width = simulate(*setting, runs)
        covered.append(joined)
        print(*setting, f"{joined:.1%}", f"{by_judge:.1%}", f"{width:.2f}", sep="\t")
    print(f"Mean coverage {np.mean(covered):.1%}, lowest {min(covered):.1%}, over {len(covered)} settings.")


def _reports(level: Level, raters: Mapping[str, np.ndarray], judges: Mapping[str, np.ndarray]) -> Sequence[JudgeReport]:
    """Report on judges as for a table. Each rater and judge has a value for each item, or NaN."""
    systems = ("x", "y") if level.of_pairs else ()

    def records(columns: Mapping[str, np.ndarray], kind: RaterKind) -> list[Rated]:
        return [
            Rated(str(item), systems, name, kind, State.ANSWERED, value, value, shown=systems, ordered=False)
            for name, values in columns.items()
            for item, value in enumerate(values.tolist())
            if not math.isnan(value)
        ]

    answers = records(raters, RaterKind.PERSON)
    verdicts = records(judges, RaterKind.JUDGE)
    asked = QuestionEvidence(
        name="question",
        prompt="",
        level=level,
        about=About.COMPARISON if systems else About.ITEM,
        domain=sorted({answer.datum for answer in (*answers, *verdicts)}, reverse=True),
        question=None,
        answers=answers,
        verdicts=verdicts,
    )
    evidence = Evidence(title="simulated", asked={asked.name: asked}, metadata={}, systems=systems, texts=dict)
    return Judges(evidence).report().reports


def _report(kind: str, people: np.ndarray, judge: np.ndarray, checked: np.ndarray) -> JudgeReport:
    """Report on a judge beside one rater, who has the checked items."""
    if kind == "wins":
        winners = np.array([SECOND, TIED, FIRST])
        people = winners[(2 * people).astype(int)]
        judge = winners[(2 * judge).astype(int)]
    level = {"rate": Level.NOMINAL, "wins": Level.MIRRORED}.get(kind, Level.INTERVAL)
    return _reports(level, {"simulated": np.where(checked, people, np.nan)}, {"judge": judge})[0]


def simulate_picking(kind: str, picking: str, likeness: float, runs: int) -> tuple[list[bool], float, float]:
    """Return whether each estimate that was given covers, the coverage without strata, and the share seen as picked."""
    random = np.random.default_rng(list(f"{kind} {picking} {likeness}".encode()))
    cuts, scores = map(np.array, PICKED_KINDS[kind])
    truth = np.diff(ndtr(cuts), prepend=0, append=1) @ scores
    step = 1.0 if scores[-1] == 1 else np.ptp(scores) / 2
    covered = []
    unstratified = []
    picked = []
    for _ in range(runs):
        quality = random.normal(size=PICKED_ITEMS)
        seen = likeness * quality + (1 - likeness**2) ** 0.5 * random.normal(size=PICKED_ITEMS) + 0.3
        people = scores[np.searchsorted(cuts, quality)]
        judge = scores[np.searchsorted(cuts, seen)]
        flagged = judge <= scores[np.searchsorted(cuts, -0.81)]
        checked = random.random(PICKED_ITEMS) < PICKING[picking](flagged)
        report = _report(kind, people, judge, checked)
        picked.append(report.picked_by_verdict)
        estimate = next(estimate for estimate in report.estimates if estimate.system != "y")
        if interval := estimate.powered.interval:
            covered.append(interval[0] <= truth <= interval[1])
        interval = powered_mean(np.where(checked, people, np.nan), judge, np.arange(PICKED_ITEMS), step).interval
        unstratified.append(bool(interval and interval[0] <= truth <= interval[1]))
    return covered, float(np.mean(unstratified)), float(np.mean(picked))


def picked_samples(runs: int) -> None:
    """Print the coverage of the default estimate, where people may have picked by the verdict."""
    print("score, people checked, judge's correlation: estimate given, covers, covers without strata, seen as picked")
    coverages = []
    for setting in product(PICKED_KINDS, PICKING, (0.5, 0.9)):
        covered, unstratified, picked = simulate_picking(*setting, runs)
        coverage = f"{np.mean(covered):.1%}" if covered else "-"
        print(*setting, f"{len(covered) / runs:.0%}", coverage, f"{unstratified:.0%}", f"{picked:.0%}", sep="\t")
        if len(covered) >= runs / 4:
            coverages.append(np.mean(covered))
    print(f"Mean coverage {np.mean(coverages):.1%}, lowest {min(coverages):.1%}, over {len(coverages)} settings.")


def simulate_standing(task: str, items: int, runs: int) -> dict[str, np.ndarray]:
    """Return, for each judge, how often it passes the alternative annotator test, and how often it can replace."""
    random = np.random.default_rng(items)
    shares, skill = TASKS[task]
    commonest = int(np.argmax(shares))
    outcomes: dict[str, list[tuple[bool, bool]]] = {}

    def answers(truth: np.ndarray) -> np.ndarray:
        return np.where(random.random(items) < skill, truth, random.choice(len(shares), items, p=shares))

    for _ in range(runs):
        truth = random.choice(len(shares), items, p=shares)
        columns = {f"simulated-{number}": answers(truth) for number in range(3)}
        like_a_rater = answers(truth)
        missed = (like_a_rater < (2 if task == "skewed scale" else 1)) & (random.random(items) >= 0.25)
        judges = {
            "as good as a rater": like_a_rater,
            "always right": truth,
            "finds a quarter": np.where(missed, len(shares) - 1, like_a_rater),
            "constant": np.full(items, commonest),
        }
        for report in _reports(Level.ORDINAL if task == "skewed scale" else Level.NOMINAL, columns, judges):
            assert report.test
            outcomes.setdefault(report.judge, []).append((report.test.passed, report.standing is JudgeStanding.PASSES))
    return {judge: np.mean(outcomes[judge], axis=0) for judge in judges}


def standings(runs: int) -> None:
    """Print how often each kind of judge passes, beside three raters and with the default margin."""
    print("task, items: for each judge, passes the alternative annotator test / can replace a rater")
    for task, items in product(TASKS, (100, 400)):
        rates = simulate_standing(task, items, runs)
        print(task, items, *(f"{judge} {test:.0%} / {both:.0%}" for judge, (test, both) in rates.items()), sep="\t")


def _correlated_parts(rng: np.random.Generator, items: int) -> dict[str, np.ndarray]:
    """Draw three raters' and a lenient judge's answers for ten parts. An item's parts share its quality and errors."""
    truth = rng.random((items, 10)) < rng.beta(2, 1, (items, 1))
    answers = {f"simulated-{n}": truth ^ (rng.random(truth.shape) < rng.beta(1, 9, (items, 1))) for n in range(3)}
    wrong = rng.random(truth.shape) < rng.beta(0.6, 2.4, (items, 1))
    return answers | {"judge": (truth ^ wrong) | (rng.random(truth.shape) < 0.1)}


def _part_figures(answers: Mapping[str, np.ndarray], score: PartScore, checked: int) -> dict[str, JudgeFigure | None]:
    """Return the judge's figures, where people rated the first so many items."""
    rated = {
        rater: [
            Rated(f"q{item}", ("x",), rater, kind, State.ANSWERED, value, value, ("x",), False, part=part)
            for item, values in enumerate(own[: None if kind is RaterKind.JUDGE else checked].astype(int).tolist())
            for part, value in enumerate(values, 1)
        ]
        for rater, own in answers.items()
        for kind in [RaterKind.JUDGE if rater == "judge" else RaterKind.PERSON]
    }
    verdicts = rated.pop("judge")
    entries = [Entry(str(number), points=points) for number, points in enumerate([1, 2, 3, 4, 5, 6, 7, 8, -3, -6])]
    if score is not PartScore.WEIGHTED:
        entries = [Entry(entry.text) for entry in entries]
    parts = PartEvidence("step", score, float, lambda _: entries)
    by_people = [answer for own in rated.values() for answer in own]
    asked = QuestionEvidence("met", "", Level.NOMINAL, About.OUTPUT, (0, 1), None, by_people, verdicts, parts=parts)
    evidence = Evidence(title="simulated", asked={"met": asked}, metadata={}, systems=("x",), texts=dict)
    (report,) = Judges(evidence).report().reports
    assert report.macro_f1
    return {
        **{key: report.scores[key] for key in ("accuracy", "kappa", "first_error")},
        "macro F1": report.macro_f1.judge,
        "difference": report.macro_f1.difference,
        "estimate": report.estimates[0].powered if report.estimates else None,
    }


def by_part(runs: int) -> None:
    """Print how often the intervals cover, where people rate 40 of 120 items with correlated parts."""
    rng = np.random.default_rng(0)
    population = _correlated_parts(rng, 4000)
    for score in (PartScore.WEIGHTED, PartScore.POOLED, PartScore.ALL):
        truth = _part_figures(population, score, 4000)
        covered: dict[str, list[bool]] = {name: [] for name in truth}
        for _ in range(runs):
            drawn = rng.integers(4000, size=120)
            figures = _part_figures({rater: own[drawn] for rater, own in population.items()}, score, 40)
            for name, figure in figures.items():
                if figure and figure.interval:
                    covered[name].append(figure.interval[0] <= truth[name].value <= figure.interval[1])
        print(score, *(f"{name} {np.mean(hits):.1%} of {len(hits)}" for name, hits in covered.items()), sep="\t")


@dataclass(frozen=True)
class Rubric:
    """The size of a simulated study in which raters and a judge say whether each output meets each criterion."""

    items: int
    criteria: int
    systems: int
    raters: int = 3


RUBRICS = (
    Rubric(items=30, criteria=4, systems=2),
    Rubric(items=30, criteria=20, systems=8),
    Rubric(items=100, criteria=4, systems=2),
    Rubric(items=100, criteria=20, systems=8),
    Rubric(items=400, criteria=20, systems=4),
    Rubric(items=1000, criteria=4, systems=2),
    Rubric(items=100, criteria=4, systems=2, raters=2),
    Rubric(items=1000, criteria=4, systems=2, raters=2),
)
SOUND_JUDGES = ("like a rater", "like raters who vary", "always right", "2 points lenient")
FAULTY_JUDGES = ("misses a criterion", "finds half of it", "10 points for one system", "20 points for one system")


def draw_rubric(rng: np.random.Generator, rubric: Rubric, judge: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the raters' answers and the judge's, by item, system and criterion.

    An item's answers share its quality and each rater's error rate, which is 7% on average.
    """
    shape = rubric.items, rubric.systems, rubric.criteria
    chances = rng.beta(3, 2, (rubric.items, 1, 1)) * np.ones(rubric.criteria)
    chances[..., 0] /= 2  # The criterion that a faulty judge misses is met in 30% of the outputs.
    truth = rng.random(shape) < chances
    everyone = rubric.raters + 1
    answers = truth ^ (rng.random((everyone, *shape)) < rng.beta(1, 13, (everyone, rubric.items, 1, 1)))
    if judge == "like raters who vary":  # Each is lenient or strict, as a whole and on each criterion.
        leniency = rng.normal(0, 0.05, (everyone, 1, 1, 1)) + rng.normal(0, 0.05, (everyone, 1, 1, rubric.criteria))
        answers = np.where(rng.random(answers.shape) < abs(leniency), leniency > 0, answers)
    verdicts = answers[-1]
    chance = rng.random(shape)
    unmet = 1 - verdicts.mean()
    match judge:
        case "always right":
            verdicts = truth
        case "2 points lenient":
            verdicts |= chance < 0.02 / unmet
        case "misses a criterion":
            verdicts[..., 0] = False
        case "finds half of it":
            verdicts[..., 0] &= chance[..., 0] < 0.5
        case "10 points for one system":
            verdicts[:, 0] |= chance[:, 0] < 0.1 / unmet
        case "20 points for one system":
            verdicts[:, 0] |= chance[:, 0] < 0.2 / unmet
    return answers[:-1], verdicts


def _has_recall_gap(answers: np.ndarray, verdicts: np.ndarray) -> bool:
    gaps = {}
    for criterion, answer in product(range(answers.shape[-1]), (True, False)):
        given = answers[..., criterion] == answer
        _, items, systems = np.nonzero(given)
        by_others = (given.sum(axis=0)[items, systems] - 1) / (len(answers) - 1)
        by_judge = (verdicts[items, systems, criterion] == answer) * 1.0
        gaps[criterion, answer] = judge_gaps.recall_gap(by_judge, by_others, items, RECALL_GAP)
    return judge_gaps.widest(gaps) is not None


def _has_score_gap(answers: np.ndarray, verdicts: np.ndarray, score: Callable[..., np.ndarray]) -> bool:
    """Test the systems' scores. Three raters' majority gives the labels, and two raters have none."""
    by_rater = score(answers, axis=-1) * 1.0
    by_judge = score(verdicts, axis=-1) * 1.0
    by_label = score(answers.mean(axis=0) > 0.5, axis=-1) * (1.0 if len(answers) > 2 else np.nan)
    raters, items = np.indices(by_rater.shape[:2]).reshape(2, -1)
    gaps = {}
    for system in range(by_judge.shape[1]):
        scores = judge_gaps.PairedScores(
            units=items,
            items=items,
            raters=raters,
            by_rater=by_rater[raters, items, system],
            by_judge=by_judge[items, system],
            by_label=by_label[items, system],
        )
        gaps[system] = judge_gaps.score_gap(scores, SCORE_GAP)
    return judge_gaps.widest(gaps) is not None


def simulate_systematic(rubric: Rubric, judge: str, runs: int) -> np.ndarray:
    """Return how often a systematic error is found, where the score is the share of criteria met, and all of them."""
    rng = np.random.default_rng(list(f"{rubric} {judge}".encode()))
    found = []
    for _ in range(runs):
        answers, verdicts = draw_rubric(rng, rubric, judge)
        on_a_part = _has_recall_gap(answers, verdicts)
        found.append([on_a_part or _has_score_gap(answers, verdicts, score) for score in (np.mean, np.all)])
    return np.mean(found, axis=0)


def systematic(runs: int) -> None:
    """Print how often each judge would lose a pass for a systematic error."""
    judges = (*SOUND_JUDGES, *FAULTY_JUDGES)
    print("items, criteria, systems, raters: an error is found under the score `mean` / `all`", *judges, sep="\t")
    for rubric in RUBRICS:
        rates = (simulate_systematic(rubric, judge, runs) for judge in judges)
        print(*vars(rubric).values(), *(f"{of_mean:.1%} / {of_all:.1%}" for of_mean, of_all in rates), sep="\t")


PARTS = {
    "systematic": (systematic, 200),
    "parts": (by_part, 200),
    "random": (random_samples, 1000),
    "picked": (picked_samples, 200),
    "standings": (standings, 200),
}

if __name__ == "__main__":  # Arguments: a part, and its number of runs.
    for name in sys.argv[1:2] or PARTS:
        part, default_runs = PARTS[name]
        part(int(sys.argv[2]) if sys.argv[2:] else default_runs)
