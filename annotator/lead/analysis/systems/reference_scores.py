"""VQA accuracy and error rates: systems' texts against people's, which are the references."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from rapidfuzz.distance import Levenshtein

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count, quoted, suggestion
from annotator.formats.table.rows import as_text
from annotator.lead.analysis.evidence import Rated
from annotator.lead.analysis.systems.records import Basis
from annotator.lead.analysis.systems.sample import RankingSample
from annotator.lead.analysis.systems.score_records import Metric
from annotator.media.text import word_diff
from annotator.model.settings_reader import Section
from annotator.model.tasks import RaterKind
from annotator.model.values import State
from annotator.questions.text import Text

_NUMBERS = "zero one two three four five six seven eight nine ten"
_WORDS = {word: str(number) for number, word in enumerate(_NUMBERS.split())} | {"none": "0"}
_ARTICLES = ("a", "an", "the")
_ENOUGH = 3  # Matches, for full marks.
_LISTED = "answers"  # The metadata that holds VQA's own ten.
_TRANSCRIPT = Text(Section({"name": "reference", "transcript": True}, ""))


@dataclass(slots=True)
class ComparedTexts:
    """For each output with references: its item, its system, and the part and the weight that it adds to a mean."""

    rows: list[tuple[str, str, float, float]] = field(default_factory=list)
    used: list[Rated] = field(default_factory=list)  # Each reference once, for all the systems that it scores.
    lacking: Counter[str] = field(default_factory=Counter)  # By system: items with references and no output.
    notes: list[str] = field(default_factory=list)


def as_answered(text: str) -> str:
    """A short answer without case, punctuation and articles, and with small numbers as digits."""
    text = re.sub(r"['’]|(?<=\d),(?=\d{3})|\.(?!\d)", "", unicodedata.normalize("NFKC", text).casefold())
    spaced = "".join(" " if unicodedata.category(one)[0] == "P" and one != "." else one for one in text)
    words = [_WORDS.get(word, word) for word in spaced.split()]
    # The answer "A" is a letter, and must not match every empty one.
    return " ".join([word for word in words if word not in _ARTICLES] or words) or text.strip()


def vqa_accuracy(matches: int, answers: int) -> float:
    """The mean over leaving out each answer. With fewer than four, three others cannot match, so it is the share."""
    if answers <= _ENOUGH:
        return matches / answers
    return (matches * min((matches - 1) / _ENOUGH, 1) + (answers - matches) * min(matches / _ENOUGH, 1)) / answers


def _scored_raters(sample: RankingSample) -> set[str]:
    known = {one.rater.casefold(): one.rater for one in (*sample.asked.answers, *sample.asked.verdicts)}
    names = [name.strip() for name in sample.method.scoring.scored.split(",") if name.strip()]
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"No rater {quoted(name)} answered this question. {suggestion(name, known.values())}")
    if names and sample.method.on is Basis.LABELS:
        raise InputError("A rater's own answers went into the final labels. Score raters on the judgments.")
    return {known[name.casefold()] for name in names}


def _outputs(sample: RankingSample, raters: set[str]) -> dict[str, dict[str, str]]:
    """By item and system. A judge that answered the question itself is a system too."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for (item, system), text in sample.evidence.texts().items():
        found[item][system] = text
    judged = [one for one in sample.asked.verdicts if one.kind is RaterKind.JUDGE or one.rater in raters]
    for one in (*judged, *(one for one in sample.asked.answers if one.rater in raters)):
        if not (one.systems or one.apart) and one.state in (State.ANSWERED, State.BLANK):
            found[one.item].setdefault(one.rater, as_text(one.value))
    return found


def _listed(sample: RankingSample) -> Iterator[Rated]:
    """The answers that came with a benchmark's items."""
    evidence = sample.evidence
    for item, metadata in evidence.metadata.items():
        entries = metadata.get(_LISTED)
        if isinstance(entries, list) and (sample.method.keep_excluded or item not in evidence.excluded):
            for entry in entries:
                if text := as_text(entry.get("answer") if isinstance(entry, Mapping) else entry).strip():
                    yield Rated(item, (), "", RaterKind.BENCHMARK, State.ANSWERED, text, text, (), ordered=False)


def _edits(references: Sequence[str], output: str, metric: Metric) -> tuple[float, float]:
    """Edits and length, each as the mean over the references, so that an item counts once however many it has."""
    given, *wanted = [word_diff.words(text) if metric is Metric.WER else text for text in (output, *references)]
    edits = sum(Levenshtein.distance(one, given) for one in wanted)
    return edits / len(wanted), sum(map(len, wanted)) / len(wanted)


def compare(sample: RankingSample, metric: Metric) -> ComparedTexts:
    raters = _scored_raters(sample)
    found = ComparedTexts()
    outputs = _outputs(sample, raters)
    answers = [one for one in sample.answers if one.rater not in raters]
    systems = {system for texts in outputs.values() for system in texts} | set(sample.evidence.systems)
    unrated = metric is Metric.VQA and sample.method.on is Basis.JUDGMENTS and not sample.asked.counted()
    if unrated and (answers := list(_listed(sample))):
        found.notes.append(f"No rater has answered, so the references are the items' own {quoted(_LISTED)}.")
    if not outputs:
        found.notes.append(
            "No system's text is there to be scored. Add outputs that are text, import a model's answers as a "
            "judge's, or name the raters to score."
        )
    elif raters and not answers:
        found.notes.append("No other rater has answered, so there are no references.")
    references: dict[tuple[str, tuple[str, ...]], list[Rated]] = defaultdict(list)
    for one in answers:
        references[one.item, one.systems].append(one)
    normal = cache(as_answered if metric is Metric.VQA else _TRANSCRIPT.normal)
    few = 0
    for (item, own), given in references.items():
        advance()
        texts = outputs.get(item, {})
        wanted = [normal(as_text(one.value)) for one in given]
        present = tuple(sorted(system for system in own or texts if system in texts))
        found.lacking.update(set(own or systems) - set(present))
        found.used += [replace(one, systems=present) for one in given if present]
        few += bool(present) and len(wanted) <= _ENOUGH
        for system in present:
            text = normal(texts[system])
            if metric is Metric.VQA:
                found.rows.append((item, system, vqa_accuracy(wanted.count(text), len(wanted)), 1))
            else:
                found.rows.append((item, system, *_edits(wanted, text, metric)))
    if metric is Metric.VQA and few:
        found.notes.append(
            f"With fewer than four references, as on {count(few, 'item')}, an output scores the share that it "
            "matches. Published VQA figures rest on ten."
        )
    return found
