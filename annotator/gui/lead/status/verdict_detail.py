"""An LLM judge's verdicts on one item beside its labels, as a piece of a page of text and as marks on a stage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

from annotator.gui.lead.status.status_words import STATUS_WORDS
from annotator.gui.viewers.stage import Stage
from annotator.gui.words import tr, trn
from annotator.lead.history.records import ExplainedAnswer, Explanation
from annotator.model.item_search import ItemDetail
from annotator.model.values import SLOTS
from annotator.questions.form import Form

_LONGEST = 200


def _short(text: str) -> str:
    words = " ".join(text.split())
    return escape(words if len(words) <= _LONGEST else words[:_LONGEST] + "…")


def _verdict_html(verdicts: Sequence[ExplainedAnswer]) -> str:
    """Render a judge's verdicts on one target. It has several if it saw the outputs in several orders."""
    answers = dict.fromkeys(verdict.answer or verdict.note or tr("No verdict") for verdict in verdicts)
    return "; ".join(map(_short, answers))


def _outputs(item: ItemDetail, label: Explanation) -> str:
    """Name a label's outputs by the letters of their cards, and by their systems."""
    slot_of = dict(zip(item.systems, SLOTS, strict=False))
    return " / ".join(f"{slot_of[system]}: {system}" if system in slot_of else system for system in label.systems)


def _difference_html(form: Form, item: ItemDetail, label: Explanation, verdicts: Sequence[ExplainedAnswer]) -> str:
    subject = f"{label.part}. {label.part_text}" if label.part else form.questions[label.question].prompt
    lines = [f'<span class="muted">{escape(_outputs(item, label))}</span>'] if label.systems else []
    lines += [
        _short(subject),
        f"{escape(tr('Judge'))}: <strong>{_verdict_html(verdicts)}</strong>",
        f"{escape(tr('Label'))}: <strong>{_short(label.answer or STATUS_WORDS[label.status])}</strong>",
    ]
    return f"<p>{'<br>'.join(lines)}</p>"


def _compared(
    labels: Sequence[Explanation], judge: str, question: str
) -> Iterator[tuple[Explanation, list[ExplainedAnswer]]]:
    """Yield each label of a question with the judge's verdicts. Labels with an answer come first."""
    for label in sorted(labels, key=lambda label: not label.answer):
        verdicts = [answer for answer in label.left_out if answer.rater == judge]
        if label.question == question and any(label.answer or verdict.answer for verdict in verdicts):
            yield label, verdicts


def _matches(label: Explanation, verdicts: Sequence[ExplainedAnswer]) -> bool:
    return all((verdict.value, verdict.answer) == (label.value, label.answer) for verdict in verdicts)


def pieces(form: Form, item: ItemDetail, labels: Sequence[Explanation], judge: str, question: str) -> Iterator[str]:
    """Render each verdict that is not the label, and count those that are."""
    matching = 0
    for label, verdicts in _compared(labels, judge, question):
        if _matches(label, verdicts):
            matching += 1
        else:
            yield _difference_html(form, item, label, verdicts)
    if matching:
        words = trn("{n} verdict matches its label.", "{n} verdicts match their labels.", matching)
        yield f'<p class="muted">{escape(words)}</p>'


def show_differences(
    stage: Stage, form: Form, item: ItemDetail, labels: Sequence[Explanation], judge: str, question: str
) -> None:
    """Mark each part whose verdict is not its label, and turn to the first difference. The stage must show the item."""
    differing = [label for label, verdicts in _compared(labels, judge, question) if not _matches(label, verdicts)]
    if not differing:
        return
    slot_of = dict(zip(item.systems, SLOTS, strict=False))

    def slot(label: Explanation) -> str | None:
        return slot_of.get(label.systems[0]) if len(label.systems) == 1 else None

    first = differing[0]
    if first_slot := slot(first):
        stage.activate(first_slot)
    each = form.questions[question].each
    if each is None:
        return
    marks: dict[str | None, dict[int, tuple[str, float | None]]] = defaultdict(dict)
    caption = tr("{judge} differs from the label", judge=judge)
    for label in differing:
        if label.part:
            marks[None if each.field else slot(label)][label.part] = caption, None  # A field's card serves all slots.
    for marked_slot, parts in marks.items():
        stage.label_parts(each, marked_slot, parts)
    stage.show_part(each, first_slot, first.part)
