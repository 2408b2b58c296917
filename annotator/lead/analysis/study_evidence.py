"""Gathers the evidence of a study."""

import json
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter, itemgetter
from pathlib import Path

import numpy as np

from annotator.base.progress import in_bulk
from annotator.lead.analysis import intake_answers
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.core import embargo, results_cache, settings, study_details
from annotator.lead.core.pairing import sample_rank
from annotator.lead.core.results_cache import ResultsCache
from annotator.lead.core.results_cache_rows import Answered, CacheTable, ItemCounts, label_of
from annotator.media.text import chat
from annotator.model.cases import FinalLabel
from annotator.model.settings import Kind
from annotator.model.tasks import RaterKind
from annotator.model.values import State, answers_from_json
from annotator.questions.form import Form
from annotator.stats.codes import CodedColumn
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.schema import STUDY


def _shape(form: Form, text: str) -> tuple[str, Rated]:
    one = Answered(*answers_from_json(text))
    systems = tuple(one.systems)
    state = State(one.state)
    datum = form.questions[one.question].datum(one.value, systems) if state is State.ANSWERED else None
    how = tuple(one.shown), one.ordered, one.apart, one.unsure
    return one.question, Rated(
        "", systems, "", RaterKind(one.kind), state, one.value, datum, *how, raw=one.raw, suggested=one.suggested
    )


def _answers(found: ResultsCache) -> tuple[CodedColumn[str], CodedRecords[Rated]]:
    """With the question of each."""
    texts, raters, times = found[CacheTable.ANSWERS].columns
    both = texts.distinct().map(partial(_shape, found.context.settings.form))
    shapes = both.map(itemgetter(1))
    names = found.names(found[CacheTable.ANSWERS].items)
    raters = raters.distinct()

    def record(at: int) -> Rated:
        one = shapes[at]
        how = one.shown, one.ordered, one.apart, one.unsure, times[at], one.cells, one.raw, one.suggested
        return Rated(names[at], one.systems, raters[at], one.kind, one.state, one.value, one.datum, *how)

    return both.map(itemgetter(0)), CodedRecords.made(shapes, names, raters, record)


def _labels(found: ResultsCache) -> CodedRecords[FinalLabel]:
    shapes = found[CacheTable.LABELS].columns[0].distinct().map(label_of)
    names = found.names(found[CacheTable.LABELS].items)
    nobody = CodedColumn(np.zeros(len(names), np.intp), [""])
    return CodedRecords.made(shapes, names, nobody, lambda at: replace(shapes[at], item=names[at]))


def _is_random_sample(seed: bytes, names: CodedColumn[str], counts: CodedColumn[ItemCounts]) -> bool:
    """Whether the units that people judged are those that the plan drew at random, and all of them."""
    drawn = names.only(counts.where(lambda one: one.drawn))
    passed_over = names.only(counts.where(lambda one: one.drawn is False))
    if not len(drawn) or any(one.drawn is not None and not one.as_drawn for one, _ in counts.counted()):
        return False
    rank = partial(sample_rank, seed)  # Items that came after the draw would rank among those drawn.
    return not len(passed_over) or max(map(rank, drawn.values())) < min(map(rank, passed_over.values()))


def _texts(path: Path) -> dict[tuple[str, str], str]:
    with closing(File.open(path, STUDY)) as file:
        outputs = settings.load(file).form.outputs
        if not outputs or outputs.kind.is_media:
            return {}
        found = {
            (item.name, system): contents.body(file, output.content)
            for item in items.every(file)
            for system, output in item.outputs.items()
        }
    if outputs.kind is not Kind.CHAT:
        return found
    return {
        key: "\n\n".join(turn.content for turn in chat.turns(text, "assistant") if turn.role == "assistant")
        for key, text in found.items()
    }


def gather(file: File) -> Evidence:
    found = results_cache.read(file, CacheTable.NAMES, CacheTable.COUNTS, CacheTable.ANSWERS, CacheTable.LABELS)
    context = found.context
    names = found[CacheTable.NAMES].columns[0]
    form = context.settings.form
    counts = found[CacheTable.COUNTS].columns[0].distinct().map(lambda one: ItemCounts(*json.loads(one)))
    (questions, rated) = _answers(found)
    labels = _labels(found)
    by_people = rated.shapes.where(lambda one: one.kind is RaterKind.PERSON)
    of_labels = labels.shapes.map(attrgetter("target.question"))
    asked = {}
    for name, one in form.questions.items():
        own = questions.where(name.__eq__)
        given = rated.only(own & by_people), rated.only(own & ~by_people), labels.only(of_labels.where(name.__eq__))
        asked[name] = QuestionEvidence(name, one.prompt, one.level, one.about, one.domain(), one, *given)
    with in_bulk():
        metadata = items.metadata(file)
    path = file.path.absolute()
    return Evidence(
        form.title,
        asked,
        metadata,
        tuple(items.systems(file)),
        cache(partial(_texts, path)),
        path,
        frozenset(names.only(counts.where(lambda one: one.excluded)).values()),
        random_sample=_is_random_sample(context.seed, names, counts),
        groups=intake_answers.groups(file, context.settings),
        configurations=study_details.systems(file),
        sealed=embargo.is_sealed(file),
        outputs=form.outputs.kind if form.outputs else None,
    )
