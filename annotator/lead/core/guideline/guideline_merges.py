"""Moves the definition of a label that was merged into the definition of the label that includes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotator.lead.core.guideline import guideline_outline, guideline_terms
from annotator.lead.core.guideline.guideline_terms import Term, TermStyle, folded
from annotator.lead.core.settings import Settings


@dataclass(frozen=True, slots=True)
class Fold:
    """The terms of a merged label and of the label that includes it, which a guideline defines side by side."""

    merged: Term
    host: Term
    shape: TermStyle


def folds(text: str, study_settings: Settings) -> Iterator[Fold]:
    """Yield each merged label that still has a definition of its own, beside that of the label that includes it."""
    for term_list in guideline_terms.term_lists(text):
        terms = {folded(term.text): term for term in term_list.terms}
        for label, host in guideline_outline.merged_labels(study_settings):
            merged_term = next((terms[name] for name in map(folded, label.names) if name in terms), None)
            host_term = next((terms[name] for name in map(folded, host.names) if name in terms), None)
            if merged_term and host_term and merged_term != host_term:
                yield Fold(merged_term, host_term, term_list.shape)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _end(lines: Sequence[str], term: Term, shape: TermStyle) -> int:
    """Return the number of the line after a term's definition, before any blank lines that follow it."""
    opening = lines[term.line]
    following = {
        TermStyle.LIST: rf"[ \t]{{0,{len(_indent(opening))}}}\S",
        TermStyle.HEADING: rf"#{{1,{len(opening.split()[0])}}} ",
        TermStyle.PARAGRAPH: r"\s*$|\*\*|__|`|#",
        TermStyle.TABLE: "",
    }[shape]
    later = range(term.line + 1, len(lines))
    end = next((number for number in later if re.match(following, lines[number])), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return end


def _folded_in(lines: list[str], fold: Fold) -> list[str]:
    """Return a guideline's lines with one definition moved to the end of another."""
    start = fold.merged.line
    end = _end(lines, fold.merged, fold.shape)
    opening, *further = lines[start:end]
    includes = f"Includes {guideline_outline.escaped(fold.merged.text)}"
    host_end = _end(lines, fold.host, fold.shape)
    last = lines[host_end - 1]
    if fold.shape is TermStyle.TABLE:
        cells = " ".join(cell.strip() for cell in opening.split("|")[2:]).strip()
        moved = [f"{last.rstrip().removesuffix('|').rstrip()} {includes}: {cells} |"]
    elif fold.shape is TermStyle.HEADING:
        moved = [last, "", f"{includes}:", *further]
    else:
        definition = guideline_terms.after_term(opening)
        sentence = f"{includes}: {definition}" if definition else f"{includes}."
        if fold.shape is TermStyle.LIST:
            inset = " " * (len(lines[fold.host.line].split()[0]) + 1)
            moved = [last, f"{_indent(opening)}{inset}- {sentence}", *(inset + line for line in further)]
        else:
            moved = [last, sentence, *further]
    if start and not lines[start - 1].strip() and not "".join(lines[end : end + 1]).strip():
        start -= 1  # Of the blank lines around it, one is enough.
    result: list[str] = []
    for number, line in enumerate(lines):
        if number == host_end - 1:
            result += moved
        elif not start <= number < end:
            result.append(line)
    return result


def with_folded_definitions(text: str, study_settings: Settings) -> str:
    """Return a guideline in which each merged label is defined as a part of the label that includes it."""
    for _ in list(folds(text, study_settings)):
        if fold := next(folds(text, study_settings), None):  # Found anew, since lines have moved.
            text = "\n".join(_folded_in(text.split("\n"), fold))
    return text
