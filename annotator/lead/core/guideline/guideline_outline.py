"""Writes a guideline from a study's own questions and labels, with what the lead has said about each."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cache

from annotator.base.bundled import bundled
from annotator.lead.core.settings import Settings
from annotator.model.parts import PartScore, is_failure, noun
from annotator.questions.base import Question
from annotator.questions.options import Option

DEFINITION_PLACEHOLDER = "[TODO: say when this label applies]"
EXAMPLE_PLACEHOLDER = "[TODO: give an example]"
_INSTRUCTIONS_PLACEHOLDER = "[TODO: say how to answer]"
_HARD_CASES_PLACEHOLDER = "[TODO: list the hard cases, and how to answer each]"
PLACEHOLDERS = (DEFINITION_PLACEHOLDER, EXAMPLE_PLACEHOLDER, _INSTRUCTIONS_PLACEHOLDER, _HARD_CASES_PLACEHOLDER)
_HARD_CASES = "## Hard cases"
EXAMPLE = "Example:"
_ALIKE = 0.6  # A label that shares less of its letters with the one before it in its place is another label.
_UNSURE = (
    "Give your best guess and mark Unsure when more than one answer could be right. Use Not applicable when the "
    "question does not fit the item, and Bad item when the item is cut off or unreadable."
)
# What Markdown would take for formatting. An underscore inside a word is safe.
_MARKS = re.compile(r"[*`|$~]|(?<![^\W_])_|_(?![^\W_])|^[-+#>]|(?<=^\d)\.|(?<=^\d\d)\.")


@dataclass
class LabelNotes:
    """What a guideline says about one label."""

    caption: str
    value: str
    definition: str = ""
    example: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """What a guideline may call the label: its caption, that without a remark or a number, and its value."""
        short = re.split(r"\s*[(:/]| [-\u2013—] ", self.caption)[0]
        short = re.sub(r"^(?:\d+\W+|(?:an?|the) )", "", short, flags=re.IGNORECASE)
        return (self.caption, short or self.caption, self.value)


@dataclass
class QuestionNotes:
    """What a guideline says about one question."""

    name: str
    prompt: str
    labels: list[LabelNotes]
    is_scale: bool = False  # Its labels are points, of which a guideline may define only some.
    advice: str = ""  # What the instructions start as.
    instructions: str = ""


@dataclass
class GuidelineNotes:
    """The parts of a guideline, as plain text."""

    questions: list[QuestionNotes] = field(default_factory=list)
    hard_cases: str = ""  # One on each line.
    unsure: str = _UNSURE


def _label(option: Option) -> LabelNotes:
    return LabelNotes(option.caption, str(option.value))


def _every_option(study_settings: Settings) -> list[Option]:
    return [option for question in study_settings.form.questions.values() for option in question.labels.entries]


def merged_labels(study_settings: Settings) -> list[tuple[LabelNotes, LabelNotes]]:
    """Return each label that was merged, with the label that includes it."""
    options = _every_option(study_settings)
    return [(_label(merged), _label(option)) for option in options for merged in option.includes]


def former_labels(study_settings: Settings) -> list[LabelNotes]:
    """Return the labels that were merged or retired."""
    retired = [_label(option) for option in _every_option(study_settings) if option.retired]
    return [*(label for label, _ in merged_labels(study_settings)), *retired]


def _labels(question: Question) -> list[LabelNotes]:
    """Return the labels that raters can choose, and that mean the same in every item."""
    if question.level.of_pairs:
        return []
    options = [option for option in question.active_options if option.value not in question.own_fields]
    if question.mark_unit:
        options = [option for option in options if option.value != question.noun]  # Marks without labels.
        options += [option for attribute in question.attributes.values() for option in attribute.entries]
    return [_label(option) for option in options]


@cache
def _advice() -> dict[str, str]:
    """Return the instructions that a guideline starts with, by type of question."""
    return tomllib.loads((bundled("guidelines") / "advice.toml").read_text(encoding="utf-8"))


def _instructions(question: Question, questions: Mapping[str, Question]) -> str:
    """Return what a question's instructions start as: how its parts are gone through, and how its type is answered."""
    advice = _advice()
    lines = []
    followed = questions[question.when.name].each if question.when else None
    if followed:
        lines.append(advice["follow_up_of_part" if question.each else "follow_up_of_any"].format(part=noun(followed)))
    elif question.each:
        lines.append(advice[f"each_{question.each.kind}"].format(part=noun(question.each)))
    if question.each and question.score is PartScore.WEIGHTED:
        lines.append(advice["weighted"].format(part=noun(question.each)))
    if question.each and question.stops_at_failure:
        credits = question.credits or {}
        failures = [option.caption for option in question.active_options if is_failure(credits.get(option.value))]
        if failures:
            lines.append(advice["first_failure"].format(part=noun(question.each), answers=" or ".join(failures)))
    lines.append(advice.get(question.type, ""))
    return "\n".join(filter(None, lines))


def blank_notes(study_settings: Settings) -> GuidelineNotes:
    """Return a place for each of a study's questions and labels, with nothing said about them yet."""
    questions = [
        QuestionNotes(
            name=question.name,
            prompt=question.prompt,
            labels=_labels(question),
            is_scale=bool(question.offered_numbers()),
            advice=_instructions(question, study_settings.form.questions),
            instructions=_instructions(question, study_settings.form.questions),
        )
        for question in study_settings.form.questions.values()
    ]
    return GuidelineNotes(questions)


def carried_over(old: GuidelineNotes, new: GuidelineNotes) -> GuidelineNotes:
    """Return `new` with all that `old` says. A question or a label is followed if it was moved or reworded."""
    questions = []
    old_prompts = [question.prompt for question in old.questions]
    new_prompts = [question.prompt for question in new.questions]
    for question, position in zip(new.questions, _earlier_positions(old_prompts, new_prompts, 0), strict=True):
        if position is None:
            questions.append(question)
            continue
        earlier = old.questions[position]
        old_captions = [label.caption for label in earlier.labels]
        new_captions = [label.caption for label in question.labels]
        labels = []
        for label, place in zip(question.labels, _earlier_positions(old_captions, new_captions, _ALIKE), strict=True):
            said = label if place is None else earlier.labels[place]
            labels.append(replace(label, definition=said.definition, example=said.example))
        instructions = question.instructions if earlier.instructions == earlier.advice else earlier.instructions
        questions.append(replace(question, labels=labels, instructions=instructions))
    return replace(old, questions=questions)


def _earlier_positions(old: list[str], new: list[str], least_likeness: float) -> list[int | None]:
    """Return where each text stood before an edit, or None for one that was added."""
    positions = {text: position for position, text in enumerate(old) if text in new}
    gone = [text for text in old if text not in positions]
    for text in new:
        if text not in positions and gone:
            likeness = {other: SequenceMatcher(None, other.casefold(), text.casefold()).ratio() for other in gone}
            closest = max(gone, key=likeness.__getitem__)
            if likeness[closest] >= least_likeness:
                positions[text] = old.index(closest)
                gone.remove(closest)
    return [positions.get(text) for text in new]


def escaped(text: str) -> str:
    """Return Markdown that shows a line of text as it is."""
    line = " ".join(text.split())
    return _MARKS.sub(r"\\\g<0>", line).replace("](", "]\u2060(")


def _lines(text: str) -> list[str]:
    return [escaped(line) for line in text.splitlines() if line.strip()]


def label_entries(labels: Iterable[LabelNotes], *, placeholders: bool) -> str:
    """Return a Markdown list of labels, each with its definition and its example."""
    lines = []
    for label in labels:
        definition = escaped(label.definition)
        example = escaped(label.example)
        if placeholders:
            definition = definition or DEFINITION_PLACEHOLDER
            example = example or EXAMPLE_PLACEHOLDER
        caption = escaped(label.caption)
        lines.append(f"- **{caption}:** {definition}" if definition else f"- **{caption}**")
        if example:
            lines.append(f"  - {EXAMPLE} {example}")
    return "\n".join(lines)


def write(notes: GuidelineNotes, *, placeholders: bool = False) -> str:
    """Return the notes as Markdown. What is not filled in is left out, unless it is to get a placeholder."""
    blocks = []
    for question in notes.questions:
        blocks.append(f"## {escaped(question.prompt)}")
        blocks += _lines(question.instructions)
        if placeholders and not question.instructions.strip():
            blocks.append(_INSTRUCTIONS_PLACEHOLDER)
        labels = question.labels
        if question.is_scale and not placeholders:
            labels = [label for label in labels if label.definition.strip() or label.example.strip()]
        entries = label_entries(labels, placeholders=placeholders)
        if entries not in blocks:  # Boxes and outlines, say, can have the same classes.
            blocks.append(entries)
    if hard_cases := _lines(notes.hard_cases):
        blocks += [_HARD_CASES, "\n".join(f"- {case}" for case in hard_cases)]
    elif placeholders:
        blocks += [_HARD_CASES, _HARD_CASES_PLACEHOLDER]
    if unsure := _lines(notes.unsure):
        blocks += ["## If you are unsure", *unsure]
    return "\n\n".join(filter(None, blocks)) + "\n"


def outline(study_settings: Settings) -> str:
    """Return a starting text for a study's guideline, with a placeholder for each definition and example."""
    return write(blank_notes(study_settings), placeholders=True)


def count_placeholders(text: str) -> int:
    """Count the outline's placeholders in a text."""
    return sum(map(text.count, PLACEHOLDERS))


def without_placeholders(text: str) -> str:
    """Return a text without the outline's placeholders, and without the lines and headings that only led to one."""
    if not count_placeholders(text):
        return text
    any_placeholder = "(?:" + "|".join(map(re.escape, PLACEHOLDERS)) + ")"
    for pattern, replacement in (
        (rf"^#+ .*\n+{re.escape(_HARD_CASES_PLACEHOLDER)}[ \t]*(?:\n+(?=#)|\n*\Z)", ""),
        (rf"^{any_placeholder}[ \t]*(?:\n\n|\n|\Z)", ""),
        (rf"^[ \t]*(?:[-*] )?(?:{EXAMPLE} )?{any_placeholder}[ \t]*(?:\n|\Z)", ""),
        (rf":\*\* {any_placeholder}[ \t]*$", "**"),
        (rf" ?{any_placeholder}", ""),
    ):
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text
