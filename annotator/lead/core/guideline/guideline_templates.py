"""Tells whether a guideline or a title is a template's, and whether the study still asks that template's questions."""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import cache

from annotator.base.bundled import templates
from annotator.formats import study_toml
from annotator.formats.table.text_encoding import UTF8
from annotator.lead.core import settings
from annotator.lead.core.guideline import guideline_outline
from annotator.lead.core.guideline.guideline_outline import QuestionNotes
from annotator.lead.core.guideline.guideline_terms import folded
from annotator.lead.core.settings import Settings

_TEMPLATE_SHARE = 0.5  # A guideline that still has this share of a template's rules is that template's.
_UNTELLING = re.compile(r"\d+|yes|no|other")


class TemplateFit(Enum):
    """What became of a template's question in a study, from best to worst."""

    KEPT = auto()
    REWORDED = auto()  # Only its prompt or only its captions differ, which may or may not change what it asks.
    REPLACED = auto()


def is_telling(caption: str) -> bool:
    """Tell whether a label says what its question is about, unlike "Yes" or "3"."""
    return not _UNTELLING.fullmatch(folded(caption))


@cache
def settings_of(template: str) -> Settings:
    """Return a template's settings."""
    return settings.read(study_toml.read(templates()[template], UTF8)[0], template)


@cache
def _guideline(template: str) -> str:
    return study_toml.read(templates()[template], UTF8)[1] or ""


def _folded_lines(text: str) -> frozenset[str]:
    return frozenset(filter(None, (folded(line) for line in text.splitlines() if not line.startswith("#"))))


@cache
def _rules(template: str) -> frozenset[str]:
    """Return the folded lines of a template's guideline that are about its questions."""
    return _folded_lines(_guideline(template).partition("## Unsure and Not applicable")[0])


def source_of(text: str) -> str | None:
    """Return the template whose rules a guideline still has, if there is one."""
    lines = _folded_lines(text)
    if not lines:
        return None
    return next(
        (name for name in templates() if len(lines & _rules(name)) >= _TEMPLATE_SHARE * len(_rules(name))), None
    )


def is_unedited(template: str, text: str) -> bool:
    """Tell whether a guideline is a template's, word for word."""
    return text.split() == _guideline(template).split()


def own_lines(template: str, text: str) -> list[str]:
    """Return what the lead wrote into a template's guideline, without the template's lines that it adjoins."""
    theirs = sorted(filter(None, map(str.strip, _guideline(template).splitlines())), key=len, reverse=True)
    lines = []
    for line in text.splitlines():
        inherited = next((other for other in theirs if other in line), "")
        own = line.replace(inherited, "").strip() if inherited else line
        if own.strip():
            lines.append(own)
    return lines


def _word_starts(text: str) -> set[str]:
    """Return the first five letters of each word of four letters or more, so that "entailed" meets "entailment"."""
    return {word[:5] for word in re.findall(r"[^\W_]{4,}", text.casefold())}


def _question_fits(template: str, study_settings: Settings) -> list[TemplateFit]:
    """Return what became of each of a template's questions.

    One is kept while half of its labels are or, if those say little, its prompt. A label that is replaced in place
    keeps its value, so it counts as reworded only under the same prompt, and with a word of its caption or value.
    """
    questions = guideline_outline.blank_notes(study_settings).questions
    prompts = {folded(question.prompt) for question in questions}
    captions = [label.caption for question in questions for label in question.labels]
    captions += [name for label, _ in guideline_outline.merged_labels(study_settings) for name in label.names]
    offered = {folded(caption) for caption in captions if is_telling(caption)}
    original = settings_of(template)

    def is_reworded(question: QuestionNotes) -> bool:
        kind = original.form.questions[question.name].type
        return any(
            study_settings.form.questions[other.name].type == kind
            and (other.is_scale or not any(is_telling(label.caption) for label in other.labels))
            for other in questions
        )

    def has_like_captions(question: QuestionNotes) -> bool:
        earlier = {label.value: _word_starts(f"{label.caption} {label.value}") for label in question.labels}
        later = [
            label for other in questions if folded(other.prompt) == folded(question.prompt) for label in other.labels
        ]
        alike = [label for label in later if _word_starts(label.caption) & earlier.get(label.value, set())]
        return 2 * len(alike) >= len(earlier)

    def fit_of(question: QuestionNotes) -> TemplateFit:
        own = original.form.questions[question.name]
        if not own.each:
            return fit_of_words(question)
        alike = [
            other for other in study_settings.form.questions.values() if other.each and other.each.kind is own.each.kind
        ]
        if not alike:  # Its rules are about parts that are no longer asked for.
            return TemplateFit.REPLACED
        worded = fit_of_words(question)
        lost_stop = own.stops_at_failure and not any(other.stops_at_failure for other in alike)
        return TemplateFit.REWORDED if lost_stop and worded is TemplateFit.KEPT else worded

    def fit_of_words(question: QuestionNotes) -> TemplateFit:
        telling = [label for label in question.labels if is_telling(label.caption)]
        kept = [label for label in telling if offered.intersection(map(folded, label.names))]
        if telling and 2 * len(kept) >= len(telling):
            return TemplateFit.KEPT
        if telling and not question.is_scale:
            return TemplateFit.REWORDED if has_like_captions(question) else TemplateFit.REPLACED
        if folded(question.prompt) in prompts:
            return TemplateFit.KEPT
        return TemplateFit.REWORDED if is_reworded(question) else TemplateFit.REPLACED

    return [fit_of(question) for question in guideline_outline.blank_notes(original).questions]


def keeps_a_question(template: str, study_settings: Settings) -> bool:
    """Tell whether a study has one of a template's questions."""
    return TemplateFit.KEPT in _question_fits(template, study_settings)


def fit(template: str, text: str, study_settings: Settings) -> TemplateFit:
    """Return how a guideline that began as a template's fits a study.

    While it has all the template's rules, the template's first question decides. Once rules were taken out, any does.
    """
    fits = _question_fits(template, study_settings)
    if _rules(template) <= _folded_lines(text):
        return fits[0]
    return min(fits, key=list(TemplateFit).index)


def with_title(title: str) -> list[str]:
    """Return the templates that have a title."""
    return [name for name in templates() if settings_of(name).form.title == title]


def labels_among(words: Collection[str]) -> set[str]:
    """Return those of some folded words of which two or more are the labels of one question of a template."""
    found: set[str] = set()
    for name in templates():
        for question in guideline_outline.blank_notes(settings_of(name)).questions:
            shared = {folded(label.caption) for label in question.labels if is_telling(label.caption)} & set(words)
            shared |= {folded(label.value) for label in question.labels if is_telling(label.value)} & set(words)
            if len(shared) >= 2:
                found |= shared
    return found


def without_leftovers(study_settings: Settings, text: str, earlier_text: str = "") -> tuple[Settings, str]:
    """Return settings and a guideline without what is left unedited of a template whose question was replaced.

    Its title gives way to the first prompt, and its guideline to the outline. `earlier_text` is the guideline that
    `text` follows, which also tells what the study began as.
    """
    template = source_of(text) or source_of(earlier_text)
    if not template or _question_fits(template, study_settings)[0] is not TemplateFit.REPLACED:
        return study_settings, text
    if study_settings.table.get("title") == settings_of(template).form.title:
        table = {key: value for key, value in study_settings.table.items() if key != "title"}
        study_settings = settings.read(table, settings.UNNAMED)
    if is_unedited(template, text):
        text = guideline_outline.write(guideline_outline.blank_notes(study_settings))
    return study_settings, text
