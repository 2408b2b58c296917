"""Compares a guideline with a study's questions, and adds sections for the labels that it lacks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotator.base.words import listed, quoted
from annotator.lead.core.guideline import guideline_outline, guideline_templates, guideline_terms
from annotator.lead.core.guideline.guideline_outline import LabelNotes, QuestionNotes
from annotator.lead.core.guideline.guideline_templates import TemplateFit
from annotator.lead.core.guideline.guideline_terms import Term, TermList, TermStyle, folded, mentions
from annotator.lead.core.settings import Settings
from annotator.model.findings import Fault
from annotator.questions.base import Question

_MOST_NAMED = 6
_PROSE_SHARE = 0.75  # Running text that names this share of a question's labels is meant to name them all.
_LIST_SHARE = 1 / 3  # And so is a list that defines this share.
_CATCH_ALL = re.compile(r"(other|others|none|neither|something else|none of \w+( \w+)?|otr[oa]s?|autres?|andere\w?)")
# Terms that stand beside labels in a list without being labels: the flags, and remarks in some common languages.
_REMARK = re.compile(
    r"(unsure|not applicable|n a|bad item|skip|decline|ask an expert|nothing to mark|not sure|doubt|if|when|otherwise"
    r"|notes?|nb|tips?|hints?|examples?|e g|important\w*|remember|warning|caution|exceptions?|rules?|cases?"
    r"|notas?|ejemplos?|exemplos?|dudas?|consejo|ojo|remarques?|exemples?|attention|hinweise?|beispiele?|wichtig"
    r"|achtung|unsicher|esempio?|примечание|примеры?|важно|ملاحظة|مثال|注意|注|备注|例|示例|例如)"
)
_LEFT_TO_WRITE = re.compile(
    r"\[(?:TODO|TBD|FIXME)\b[^\]\n]*\](?!\()"
    r"|(?:^|(?<=^[-*] )|(?<=: )|(?<=\*\* ))(?:TODO|TBD|FIXME)(?=:|\.?[ \t]*$)|(?i:lorem ipsum dolor)",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Misfit:
    """One way in which a guideline or a title does not fit a study's questions."""

    kind: Fault
    subjects: tuple[str, ...]  # The labels, the placeholders or the template that it is about.
    message: str


def _questions(study_settings: Settings) -> list[QuestionNotes]:
    return guideline_outline.blank_notes(study_settings).questions


def asks_the_same(first: Settings, second: Settings) -> bool:
    """Tell whether two settings have the same questions, with the same labels in any order and the same parts."""

    def manner(question: Question) -> tuple[object, ...]:
        return question.type, question.each and question.each.kind, question.stops_at_failure

    def asked(study_settings: Settings) -> set[tuple[object, str, frozenset[str]]]:
        return {
            (
                manner(study_settings.form.questions[question.name]),
                folded(question.prompt),
                frozenset(folded(label.caption) for label in question.labels),
            )
            for question in _questions(study_settings)
        }

    return asked(first) == asked(second)


def _shown_names(label: LabelNotes) -> list[str]:
    """Return the names by which raters know a label. They never see its value, which stays when it is retyped."""
    return [name for name in label.names if mentions(folded(label.caption), name)]


def _is_mentioned(label: LabelNotes, folded_text: str) -> bool:
    if not folded(label.caption):  # It is a sign or an emoji.
        return True
    return any(mentions(folded_text, name) for name in _shown_names(label))


def _defines(term: Term, label: LabelNotes) -> bool:
    """Tell whether a term has a label's name in it, or is a short form of that name."""
    if term.text == label.caption:
        return True
    return any(mentions(folded(term.text), name) for name in _shown_names(label)) or mentions(
        folded(label.caption), term.text
    )


def _own_terms(terms: Sequence[Term], labels: Sequence[LabelNotes]) -> list[Term]:
    """Return the terms that define one of some labels."""
    captions = {folded(label.caption) for label in labels}
    distinct = {term.text: term for term in terms}
    own = {
        text
        for text, term in distinct.items()
        if folded(text) in captions or any(_defines(term, label) for label in labels)
    }
    return [term for term in terms if term.text in own]


def _defined(labels: Sequence[LabelNotes], lists: Sequence[TermList]) -> list[LabelNotes]:
    """Return the labels that have a definition of their own."""
    terms = {term.text: term for term_list in lists for term in term_list.terms}.values()
    exact = {folded(term.text) for term in terms} - {""}
    captions = {folded(label.caption) for label in labels} - {""}
    loose = [term for term in terms if folded(term.text) not in captions and guideline_terms.could_be_label(term)]
    return [label for label in labels if folded(label.caption) in exact or any(_defines(term, label) for term in loose)]


def _template_misfits(text: str, study_settings: Settings) -> Iterator[Misfit]:
    """Yield a misfit for a guideline, and one for a title, that is a template's for other questions."""
    source = guideline_templates.source_of(text)
    fit = guideline_templates.fit(source, text, study_settings) if source else TemplateFit.KEPT
    if source and fit is not TemplateFit.KEPT:
        its_prompt = next(iter(guideline_templates.settings_of(source).form.questions.values())).prompt
        origin = f"The guideline is that of the template {source}, written for {quoted(its_prompt)}"
        if fit is TemplateFit.REPLACED:
            message = f"{origin} and its answers. This study has other questions or labels."
            yield Misfit(Fault.TEMPLATE_GUIDELINE, (source,), message)
        else:
            message = f"{origin}. This study asks in other words, so check that the rules still apply."
            yield Misfit(Fault.TEMPLATE_PROMPT, (source,), message)
    title = study_settings.form.title
    if any(folded(title) == folded(question.prompt) for question in study_settings.form.questions.values()):
        return
    for name in guideline_templates.with_title(title):
        is_gone = (
            fit is TemplateFit.REPLACED
            if name == source
            else not guideline_templates.keeps_a_question(name, study_settings)
        )
        if is_gone:
            message = (
                f"Raters see the title {quoted(title)}, which is that of the template {name}. "
                "This study has other questions or labels."
            )
            yield Misfit(Fault.TEMPLATE_TITLE, (name,), message)


def _possible_labels(term_list: TermList) -> list[Term]:
    """Return the terms of a list that are short enough to be labels, and are no remarks."""
    return [
        term
        for term in term_list.terms
        if guideline_terms.could_be_label(term)
        and not any(map(_REMARK.fullmatch, [folded(term.text), *folded(term.text).split()]))
    ]


def _longest_list(lists: Sequence[TermList]) -> list[Term]:
    """Return the terms of the list or table that defines the most."""
    defining = [term_list for term_list in lists if term_list.shape in (TermStyle.LIST, TermStyle.TABLE)]
    return max(map(_possible_labels, defining), key=len, default=[])


def _unknown_labels(lists: Sequence[TermList], study_settings: Settings, *, leaves_some_out: bool) -> list[str]:
    """Return the terms that are defined as labels, and that the study does not offer.

    A term before or after the labels is a further rule, unless it was a label once or a label is missing in its place.
    """
    questions = _questions(study_settings)
    labels = [label for question in questions for label in question.labels]
    captions = {folded(label.caption) for label in labels}
    former = {folded(name) for label in guideline_outline.former_labels(study_settings) for name in label.names}
    other_names = [
        *(name for question in questions for name in (question.name, question.prompt)),
        *(field.caption for field in study_settings.form.fields),
    ]
    unknown: list[Term] = []
    for term_list in lists:
        terms = [term for term in term_list.terms if guideline_terms.could_be_label(term)]
        gone = [term for term in terms if folded(term.text) in former - captions]
        own = _own_terms([term for term in terms if term not in gone], labels)
        if not own and not leaves_some_out:
            continue
        strange = [term for term in _possible_labels(term_list) if term not in own]
        if strange:
            inherited = guideline_templates.labels_among([folded(term.text) for term in terms])
            gone += [term for term in strange if folded(term.text) in inherited]
        others = [term for term in strange if not any(_defines(term, LabelNotes(name, name)) for name in other_names)]
        if len(own) >= max(2, len(others)):
            has_gap = leaves_some_out and term_list.shape in (TermStyle.LIST, TermStyle.TABLE)
            gone += [term for term in others if has_gap or own[0].line < term.line < own[-1].line]
        unknown += sorted(gone, key=lambda term: term.line)
    return list(dict.fromkeys(term.text for term in unknown))


def _left_out_labels(lists: Sequence[TermList], folded_text: str, study_settings: Settings) -> list[str]:
    """Return the labels that a guideline never mentions, although it defines terms or names most other labels."""
    left_out = []
    list_length = len(_longest_list(lists))
    for question in _questions(study_settings):
        labels = question.labels
        if question.is_scale:
            continue
        defined = _defined(labels, lists)
        absent = [label.caption for label in labels if label not in defined and not _is_mentioned(label, folded_text)]
        enough = max(2, _LIST_SHARE * len(labels))
        if len(defined) >= enough:
            left_out += absent
        elif list_length >= enough or len(labels) - len(absent) >= max(3, _PROSE_SHARE * len(labels)):
            telling = filter(guideline_templates.is_telling, absent)
            left_out += [caption for caption in telling if not _CATCH_ALL.fullmatch(folded(caption))]
    return list(dict.fromkeys(left_out))


def _label_misfits(text: str, study_settings: Settings) -> Iterator[Misfit]:
    """Yield a misfit for the labels that a guideline has too many, and one for those that it lacks."""
    lists = guideline_terms.term_lists(text)
    left_out = _left_out_labels(lists, folded(guideline_terms.own_words(text)), study_settings)
    unknown = _unknown_labels(lists, study_settings, leaves_some_out=bool(left_out))
    if unknown:
        message = f"The guideline defines {listed(unknown, _MOST_NAMED, last=' and ')}, which raters cannot choose."
        yield Misfit(Fault.UNKNOWN_LABELS, tuple(unknown), message)
    if left_out:
        message = f"The guideline leaves out {listed(left_out, _MOST_NAMED, last=' and ')}, which raters can choose."
        terms = _longest_list(lists)
        labels = [label for question in _questions(study_settings) for label in question.labels]
        own = _own_terms(terms, labels)
        if not unknown and len(terms) > 2 * len(own):
            instead = [term.text for term in terms if term not in own]
            message += f" It defines {listed(instead, _MOST_NAMED, last=' and ')} instead."
        yield Misfit(Fault.UNDEFINED_LABELS, tuple(left_out), message)


def misfits(text: str, study_settings: Settings) -> list[Misfit]:
    """Return the ways in which a guideline, and the study's title, do not fit its questions."""
    found = list(_template_misfits(text, study_settings))
    if not any(misfit.kind is Fault.TEMPLATE_GUIDELINE for misfit in found):
        found += _label_misfits(text, study_settings)
    own_words = guideline_terms.own_words(text)
    unquoted = re.sub(r"`[^`\n]*`|^>.*", "", guideline_outline.without_placeholders(own_words), flags=re.MULTILINE)
    if placeholders := list(dict.fromkeys(_LEFT_TO_WRITE.findall(unquoted))):
        message = f"The guideline is unfinished: raters would read {listed(placeholders, 3, last=' and ')}."
        found.append(Misfit(Fault.PLACEHOLDERS, tuple(placeholders), message))
    return found


def _lacking(text: str, study_settings: Settings) -> Iterator[tuple[QuestionNotes, list[LabelNotes]]]:
    """Yield each question with those of its labels that could use a section.

    Where a guideline defines labels one by one, a word in passing is not enough.
    """
    lists = guideline_terms.term_lists(text)
    own_words = guideline_terms.own_words(text)
    folded_text = folded(own_words)
    emphasised = folded(" ".join(re.findall(r"\*\*(.+?)\*\*", own_words)))
    for question in _questions(study_settings):
        defined = _defined(question.labels, lists)
        undefined = [label for label in question.labels if label not in defined]
        lacking = [label for label in undefined if not _is_mentioned(label, folded_text)]
        if len(defined) + len(lacking) >= 2:
            lacking = [label for label in undefined if not _is_mentioned(label, emphasised)]
        is_telling = any(guideline_templates.is_telling(label.caption) for label in question.labels)
        if lacking and not question.is_scale and (is_telling or defined):  # Prose can explain a yes or no.
            yield question, lacking


def lacking_labels(text: str, study_settings: Settings) -> list[str]:
    """Return the captions of the labels for which `with_label_sections` would add a section."""
    return [label.caption for _, labels in _lacking(text, study_settings) for label in labels]


def with_label_sections(text: str, study_settings: Settings) -> str:
    """Return a guideline with placeholders for the definition and an example of each label that it lacks.

    They follow the question's other labels, or else begin a section of their own.
    """
    for question, lacking in list(_lacking(text, study_settings)):
        lines = text.rstrip().split("\n")
        entries = guideline_outline.label_entries(lacking, placeholders=True)
        lists = guideline_terms.term_lists(text)
        beside = max(lists, key=lambda term_list: len(_defined(question.labels, [term_list])), default=None)
        own = _own_terms(beside.terms, question.labels) if beside else []
        if beside and own and beside.shape is TermStyle.LIST:
            end = _next_line(lines, own[-1].line, r"(?![ \t]+\S)")
        elif beside and len(own) > 1:
            end = _next_line(lines, own[-1].line, "#")
            entries = (
                _as_sections(lacking, lines[own[-1].line]) if beside.shape is TermStyle.HEADING else f"\n{entries}\n"
            )
        else:
            end = _next_line(lines, -1, r"## Worked examples")
            entries = f"\n## {guideline_outline.escaped(question.prompt)}\n\n{entries}\n"
        before = "\n".join(lines[:end]).rstrip()
        text = "\n".join([before, entries, *lines[end:]]).strip("\n") + "\n"
    return text


def _next_line(lines: Sequence[str], after: int, pattern: str) -> int:
    """Return the number of the next line that starts with a pattern, or else the number of lines."""
    return next((number for number in range(after + 1, len(lines)) if re.match(pattern, lines[number])), len(lines))


def _as_sections(labels: Sequence[LabelNotes], heading: str) -> str:
    """Return a section for each label, at the level of a given heading."""
    level = heading.split()[0]
    return "".join(
        f"\n{level} {guideline_outline.escaped(label.caption)}\n\n{guideline_outline.DEFINITION_PLACEHOLDER}\n\n"
        f"Example: {guideline_outline.EXAMPLE_PLACEHOLDER}\n"
        for label in labels
    )
