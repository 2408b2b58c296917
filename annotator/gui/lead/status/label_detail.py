"""One label for the lead, with what it rests on, as a piece of a page of text."""

from collections.abc import Iterator
from html import escape

from annotator.gui.words import CAUSES, FLAGS, STATUSES, described, retold, tr
from annotator.lead.history.records import ExplainedAnswer, ExplainedRuling, Explanation
from annotator.model.cases import Outcome
from annotator.model.settings import Purpose
from annotator.questions.form import Form

_PURPOSES = {
    Purpose.PLANNED: tr("planned"),
    Purpose.TIE_BREAK: tr("tie-break"),
    Purpose.GOLD: tr("gold"),
    Purpose.REPEAT: tr("repeat"),
    Purpose.PRACTICE: tr("practice"),
}
_OUTCOMES = {Outcome.AMBIGUOUS: tr("ambiguous"), Outcome.EXCLUDED: tr("excluded")}
_LONGEST = 200


def _muted(text: str) -> str:
    return f'<span class="muted">{escape(text)}</span>'


def _answer(form: Form, question: str, one: Explanation | ExplainedAnswer | ExplainedRuling) -> str:
    if one.value is None:
        return escape(one.answer and tr("Not applicable"))
    text = described(form, question, one.value) if one.value == [] else one.answer
    return escape(text if isinstance(one, Explanation) or len(text) <= _LONGEST else text[:_LONGEST] + "…")


def _given(form: Form, question: str, one: ExplainedAnswer) -> str:
    version = tr("no guideline version") if one.guideline is None else tr("guideline {n}", n=one.guideline)
    about = [_PURPOSES[one.purpose], tr("round {n}", n=one.round), version, *(FLAGS[flag] for flag in one.flags)]
    lines = [f"{escape(one.rater)}: {_answer(form, question, one) or '—'}", _muted(" · ".join(about))]
    if one.left_out:
        lines.append(f"<em>{escape(tr('Not counted.'))} {escape(retold(one.left_out))}</em>")
    return "<br>".join(lines)


def _ruling(form: Form, question: str, one: ExplainedRuling) -> Iterator[str]:
    answer = _answer(form, question, one) or escape(_OUTCOMES.get(one.outcome, ""))
    yield f"<strong>{escape(tr('{who} ruled', who=one.expert))}</strong>: {answer}"
    yield _muted(" · ".join([*([CAUSES[one.cause]] if one.cause else []), tr("guideline {n}", n=one.guideline)]))
    yield from [escape(f"“{one.reason}”")] * bool(one.reason)
    yield from (f"<em>{escape(retold(remark))}</em>" for remark in one.remarks)


def html(form: Form, one: Explanation) -> str:
    where = escape(form.questions[one.question].prompt + f" ({' / '.join(one.systems)})" * bool(one.systems))
    value = f"<strong>{_answer(form, one.question, one)}</strong> " * bool(one.answer)
    points = ["<br>".join(_ruling(form, one.question, one.ruling))] if one.ruling else []
    points += [escape(tr("Merged under the budget on {date}.", date=one.waived[:10]))] if one.waived else []
    points += [_given(form, one.question, given) for given in (*one.judgments, *one.left_out)]
    listing = f"<ul>{''.join(f'<li>{point}</li>' for point in points)}</ul>" * bool(points)
    return f"<p>{where}<br>{value}{_muted(STATUSES[one.status])}<br>{escape(retold(one.why))}</p>{listing}"
