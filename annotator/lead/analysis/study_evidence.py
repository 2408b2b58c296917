"""Gathers the evidence of a study."""

import json
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter, itemgetter
from pathlib import Path

import numpy as np

from annotator.base.progress import in_bulk
from annotator.lead.analysis import intake_answers, study_parts
from annotator.lead.analysis.agreement.study_agreement import cached_answer
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.core import embargo, planned_size, settings, study_details
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import Answered, CacheTable, ItemCounts, label_of
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.lead.core.pairing import sample_rank
from annotator.lead.core.runs import Runs
from annotator.model import transcript
from annotator.model.cases import FinalLabel
from annotator.model.settings import Kind
from annotator.model.tasks import RaterKind
from annotator.model.values import State, answers_from_json
from annotator.questions.form import Form
from annotator.stats.codes import CodedColumn, Mask
from annotator.store.file import File
from annotator.store.key import items, output_queries
from annotator.store.schema import STUDY


def _shape(form: Form, text: str) -> tuple[str, Rated]:
    """Return the question of a cached answer, and its record without item, rater and time."""
    answer = Answered(*answers_from_json(text))
    systems = tuple(answer.systems)
    state = State(answer.state)
    datum = form.questions[answer.question].datum(answer.value, systems) if state is State.ANSWERED else None
    return answer.question, Rated(
        item="",
        systems=systems,
        rater="",
        kind=RaterKind(answer.kind),
        state=state,
        value=answer.value,
        datum=datum,
        shown=tuple(answer.shown),
        ordered=answer.ordered,
        apart=answer.apart,
        unsure=answer.unsure,
        raw=answer.raw,
        suggested=answer.suggested,
        not_offered=tuple(answer.not_offered),
        part=answer.part,
    )


def _has_clips(form: Form) -> bool:
    """Tell whether any question marks a clip."""
    return any(Kind.AUDIO in question.subject_kinds for question in form.questions.values())


def _clip_lengths(cached: ResultsCache) -> dict[tuple[str, str, tuple[str, ...]], tuple[float, ...]]:
    """Return the length of each clip that a counted answer marks, by item, question and systems."""
    if not _has_clips(cached.context.settings.form):
        return {}
    table = cached[CacheTable.AGREEMENT]
    answers = table.columns[0].distinct().map(cached_answer)
    return {
        (item, answer.question, answer.systems): answer.extent
        for item, answer in zip(cached.names(table.items).values(), answers.values(), strict=True)
        if answer.extent
    }


def _answers(cached: ResultsCache) -> tuple[CodedColumn[str], CodedRecords[Rated]]:
    """Return the question of each answer, and the answers."""
    texts, raters, times = cached[CacheTable.ANSWERS].columns
    parsed = texts.distinct().map(partial(_shape, cached.context.settings.form))
    shapes = parsed.map(itemgetter(1))
    names = cached.names(cached[CacheTable.ANSWERS].items)
    raters = raters.distinct()
    questions = parsed.map(itemgetter(0))
    lengths = _clip_lengths(cached)

    def record(row: int) -> Rated:
        shape = shapes[row]
        # By position, since keywords or `replace` are slower, and there may be a million.
        return Rated(
            names[row],
            shape.systems,
            raters[row],
            shape.kind,
            shape.state,
            shape.value,
            shape.datum,
            shape.shown,
            shape.ordered,
            shape.apart,
            shape.unsure,
            times[row],
            shape.cells,
            shape.raw,
            shape.suggested,
            lengths.get((names[row], questions[row], shape.systems), ()) if lengths else (),
            shape.not_offered,
            shape.part,
        )

    return questions, CodedRecords.lazy(shapes, names, raters, record)


def _labels(cached: ResultsCache) -> CodedRecords[FinalLabel]:
    shapes = cached[CacheTable.LABELS].columns[0].distinct().map(label_of)
    names = cached.names(cached[CacheTable.LABELS].items)
    nobody = CodedColumn(np.zeros(len(names), np.intp), [""])
    return CodedRecords.lazy(shapes, names, nobody, lambda row: replace(shapes[row], item=names[row]))


def _is_random_sample(seed: bytes, names: CodedColumn[str], counts: CodedColumn[ItemCounts]) -> bool:
    """Tell whether the units that people judged are those that the plan drew at random, and all of them."""
    drawn = names.only(counts.where(lambda item: item.drawn))
    passed_over = names.only(counts.where(lambda item: item.drawn is False))
    if not len(drawn) or any(item.drawn is not None and not item.as_drawn for item, _ in counts.counted()):
        return False
    rank = partial(sample_rank, seed)  # Items that came after the draw would rank among those drawn.
    return not len(passed_over) or max(map(rank, drawn.values())) < min(map(rank, passed_over.values()))


def _earliest(times: CodedColumn[str], rows: Mask) -> str | None:
    return min(times.only(rows).values(), default=None)


def _texts(path: Path) -> dict[tuple[str, str], str]:
    """Read the outputs that are text, by item and system. Of a chat, only the assistant's turns count."""
    with closing(File.open(path, STUDY)) as file:
        outputs = settings.load(file).form.outputs
        if not outputs or outputs.kind.is_media:
            return {}
        texts = output_queries.all_bodies(file)
    if outputs.kind is not Kind.CHAT:
        return texts
    return {
        key: "\n\n".join(turn.content for turn in transcript.turns(text, "assistant") if turn.role == "assistant")
        for key, text in texts.items()
    }


def gather(file: File, *, keep_texts: bool = True) -> Evidence:
    """Read a study's evidence from its results cache. Without `keep_texts`, the outputs are read anew at each use."""
    tables = [CacheTable.NAMES, CacheTable.COUNTS, CacheTable.ANSWERS, CacheTable.LABELS, CacheTable.PLAN]
    if _has_clips(settings.load(file).form):
        tables.append(CacheTable.AGREEMENT)
    cached = results_cache.read(file, *tables)
    context = cached.context
    names = cached[CacheTable.NAMES].columns[0]
    form = context.settings.form
    counts = cached[CacheTable.COUNTS].columns[0].distinct().map(lambda text: ItemCounts(*json.loads(text)))
    questions, rated = _answers(cached)
    outside_sample = frozenset(names.only(counts.where(lambda item: item.outside_sample)).values())
    labels = _labels(cached)
    if outside_sample:
        labels = labels.only(~labels.items.where(outside_sample.__contains__))
    by_people = rated.shapes.where(lambda answer: answer.kind is RaterKind.PERSON)
    has_value = rated.shapes.where(lambda answer: answer.value is not None)
    label_questions = labels.shapes.map(attrgetter("target.question"))
    asked = {}
    for name, question in form.questions.items():
        rows = questions.where(name.__eq__)
        asked[name] = QuestionEvidence(
            name=name,
            prompt=question.prompt,
            level=question.level,
            about=question.about,
            domain=question.domain(),
            question=question,
            answers=rated.only(rows & by_people),
            verdicts=rated.only(rows & ~by_people),
            labels=labels.only(label_questions.where(name.__eq__)),
            parts=study_parts.of(file.path, form, question, outside_sample),
            better=question.better,
            good=question.good,
            follows=question.when.name if question.when else "",
        )
    with in_bulk():
        metadata = items.metadata(file)
        output_metadata = output_queries.all_metadata(file)
    path = file.path.absolute()
    read_texts = partial(_texts, path)
    return Evidence(
        title=form.title,
        asked=asked,
        metadata=metadata,
        systems=tuple(items.systems(file)),
        texts=cache(read_texts) if keep_texts else read_texts,
        study=path,
        excluded=frozenset(names.only(counts.where(lambda item: item.excluded)).values()),
        random_sample=_is_random_sample(context.seed, names, counts),
        groups=intake_answers.groups(file, context.settings),
        configurations=study_details.systems(file),
        sealed=embargo.is_embargoed(file),
        outputs=form.outputs.kind if form.outputs else None,
        runs=Runs.of(file),
        output_metadata=output_metadata,
        plan=planned_size.progress(file, cached),
        first_answer_time=partial(_earliest, cached[CacheTable.ANSWERS].columns[2], by_people & has_value),
    )
