"""An LLM judge's verdicts on one item beside its labels, as a piece of a page of text."""

from collections.abc import Iterator, Sequence
from html import escape

from annotator.gui.lead.status.status_words import STATUS_WORDS
from annotator.gui.words import tr, trn
from annotator.lead.history.records import ExplainedAnswer, Explanation
from annotator.questions.form import Form

_LONGEST = 200


def _short(text: str) -> str:
    words = " ".join(text.split())
    return escape(words if len(words) <= _LONGEST else words[:_LONGEST] + "…")


def _verdict_html(verdicts: Sequence[ExplainedAnswer]) -> str:
    """Render a judge's verdicts on one target. It has several if it saw the outputs in several orders."""
    answers = dict.fromkeys(verdict.answer or verdict.note or tr("No verdict") for verdict in verdicts)
    return "; ".join(map(_short, answers))


def _difference_html(form: Form, label: Explanation, verdicts: Sequence[ExplainedAnswer]) -> str:
    subject = f"{label.part}. {label.part_text}" if label.part else form.questions[label.question].prompt
    lines = [f'<span class="muted">{escape(" / ".join(label.systems))}</span>'] if label.systems else []
    lines += [
        _short(subject),
        f"{escape(tr('Judge'))}: <strong>{_verdict_html(verdicts)}</strong>",
        f"{escape(tr('Label'))}: <strong>{_short(label.answer or STATUS_WORDS[label.status])}</strong>",
    ]
    return f"<p>{'<br>'.join(lines)}</p>"


def pieces(form: Form, labels: Sequence[Explanation], judge: str, question: str) -> Iterator[str]:
    """Render each verdict that is not the label, and count those that are. Labels with an answer come first."""
    matching = 0
    for label in sorted(labels, key=lambda label: not label.answer):
        verdicts = [answer for answer in label.left_out if answer.rater == judge]
        if label.question != question or not any(label.answer or verdict.answer for verdict in verdicts):
            continue
        if all((verdict.value, verdict.answer) == (label.value, label.answer) for verdict in verdicts):
            matching += 1
        else:
            yield _difference_html(form, label, verdicts)
    if matching:
        words = trn("{n} verdict matches its label.", "{n} verdicts match their labels.", matching)
        yield f'<p class="muted">{escape(words)}</p>'
