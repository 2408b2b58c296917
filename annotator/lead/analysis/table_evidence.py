"""Gathers the evidence of a plain table of ratings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import listed
from annotator.formats import ratings
from annotator.formats.table.rows import as_text
from annotator.lead.analysis import mqm_evidence
from annotator.lead.analysis.agreement import exported_answers, table_agreement
from annotator.lead.analysis.agreement.table_agreement import TableAnswer
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.model.settings import About, Level
from annotator.model.sources import TableFile
from annotator.model.tasks import SEEN_SUGGESTION, RaterKind
from annotator.model.values import State, Value
from annotator.stats.alpha import FIRST, SECOND, TIED

_NOBODY = "(not named)"
_NOTHINGS = {state.value: state for state in (State.SKIPPED, State.DECLINED, State.NOT_APPLICABLE)}


def _read(
    answers: list[TableAnswer], columns: Mapping[str, str], named: str | None
) -> tuple[Level, Any, list[tuple[Value, Hashable]]]:
    """The level, the question where an export gives one, and each answer's value and datum."""
    if answers and not named and answers[0].rating.text("level") in exported_answers.SETTINGS:
        question, read = exported_answers.read([(one.rating, one.systems) for one in answers])
        return (
            question.level,
            question,
            [(value, question.datum(value, one.systems)) for one, (value, _) in zip(answers, read, strict=True)],
        )
    texts = {one.text for one in answers}
    level, _ = table_agreement.level_of(answers, texts, columns, named)
    numeric = all(table_agreement.number_in(text) is not None for text in texts)
    data = [table_agreement.datum_of(one, level, all_numbers=numeric) for one in answers]
    values = [one.rating.winner() for one in answers] if level is Level.MIRRORED else data
    return level, None, list(zip(values, data, strict=True))


def _asked(name: str, answers: list[TableAnswer], columns: Mapping[str, str], named: str | None) -> QuestionEvidence:
    level, question, read = _read([one for one in answers if one.text], columns, named)
    given = iter(read)
    rated = list[Rated]()
    latest: dict[Hashable, int] = {}
    for one in answers:
        rating = one.rating
        why = table_agreement.left_out(one.rating) or ""
        value, datum = next(given) if one.text else (None, None)
        state = State.ANSWERED if one.text else _NOTHINGS.get(rating.text("state"), State.BLANK)
        kind = RaterKind.PERSON if rating.by_person else RaterKind(rating.text("rater_kind"))
        why = "" if why in ("skipped", "declined", "blank") or not rating.by_person else why
        key = one.item, one.systems, one.rater.casefold()
        if not why and state in (State.ANSWERED, State.NOT_APPLICABLE):
            # As for agreement: the first counts, and in an export the last.
            if key in latest and "purpose" in columns:
                rated[latest[key]] = replace(rated[latest[key]], apart="repeated")
            why = "repeated" * (key in latest and "purpose" not in columns)
            latest[key] = len(rated)
        order = rating.names("order") or (rating.compared if "left" in columns else [])
        if order and len(one.systems) > 1 and not set(one.systems) <= set(order):
            rating.row.refuse(
                f"the order {listed(order)} is not of the systems that were judged. Correct or remove it."
            )
        shown = tuple(order or rating.compared or one.systems)
        unsure = "unsure" in rating.names("flags")
        created = as_text(rating.row.cells.get("created"))
        rated.append(
            Rated(
                one.item,
                one.systems,
                one.rater,
                kind,
                state,
                value,
                datum,
                shown,
                bool(order),
                why,
                unsure,
                created,
                rating.row.cells,
                suggested=rating.text("seen") == SEEN_SUGGESTION,
            )
        )
    # Names that differ in case alone are one person.
    spelled: dict[str, str] = {} if "rater" in columns else {_NOBODY: ""}
    rated = [replace(one, rater=spelled.setdefault(one.rater.casefold(), one.rater)) for one in rated]
    most = max((len(one.systems) for one in rated), default=0)
    domain: Sequence[Any] = [FIRST, SECOND, TIED] if level is Level.MIRRORED else question.domain() if question else []
    if not domain and level.has_alpha:
        domain = sorted({datum for _, datum in read}, key=lambda one: one if isinstance(one, float) else str(one))
    people = [one for one in rated if one.kind is RaterKind.PERSON]
    about = (About.ITEM, About.OUTPUT, About.COMPARISON)[min(most, 2)]
    return QuestionEvidence(
        name, name, level, about, domain, question, people, [one for one in rated if one.kind is not RaterKind.PERSON]
    )


def _metadata(answers: list[TableAnswer], taken: set[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    varying = set(taken)
    for one in answers:
        for column, cell in one.rating.row.cells.items():
            if column not in varying and found[one.item].setdefault(column, as_text(cell)) != as_text(cell):
                varying.add(column)
    return {item: {key: text for key, text in cells.items() if key not in varying} for item, cells in found.items()}


def _ratings(table: TableFile, named: Mapping[str, str]) -> tuple[dict[str, str], Iterator[ratings.RatingRow]]:
    """Comparisons can be ranked though no column says who made them."""
    try:
        return ratings.read(table, named)
    except InputError:
        with suppress(InputError):
            if "left" in (found := ratings.read(table, named, lone=_NOBODY))[0]:
                return found
        raise


def gather(
    table: TableFile,
    named: Mapping[str, str],
    level: str | None,
    apart: Callable[[ratings.RatingRow], bool] | None = None,
) -> Evidence:
    """`apart` tells the rows that the caller reads itself."""
    table_agreement.check_level(level)
    if not (named or level) and (errors := mqm_evidence.gather(table)):
        return errors
    columns, rows = _ratings(table, named)
    questions: dict[str, list[TableAnswer]] = defaultdict(list)
    for rating in rows:
        if rating.text("counts").casefold() != "false" and not (apart and apart(rating)):
            questions[rating.text("question").strip() or columns["value"]].append(table_agreement.answer_of(rating))
    every = [one for answers in questions.values() for one in answers]
    taken = {*columns.values(), *(column for one in every for column in one.rating.columns.values())}
    asked = {name: _asked(name, answers, columns, level) for name, answers in questions.items()}
    systems = tuple(sorted({system for one in every for system in one.systems}))
    return Evidence(table.path.name, asked, _metadata(every, taken), systems, dict, columns=ratings.shown(columns))
