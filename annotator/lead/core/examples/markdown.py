"""Writes a ruling as a worked example in Markdown."""

import re
from collections.abc import Iterator
from html import unescape

from annotator.media.text import chat, formulas, markup
from annotator.media.text.worked_examples import added, found_in, without
from annotator.model.cases import Outcome
from annotator.model.rulings import Precedent
from annotator.model.settings import Field, Kind, Outputs
from annotator.model.tasks import MEDIA_LINK, Content, Media, Task
from annotator.model.values import Cell, Value
from annotator.questions.form import Form

__all__ = ["added", "body", "found_in", "without", "written"]

_LONGEST = 900
_MOST_LINES = 24
_LONGEST_REASON = 3000
_GAP = " […] "
_MARKS = re.compile(r"[*_`#|$>~]|^[-+]|(?<=^\d)\.|(?<=^\d\d)\.", re.MULTILINE)
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\ue000\ue001]")  # The last two would turn the whole guideline plain.


def _shortened(text: str, longest: int) -> str:
    """The start and the end stay, since an answer often stands last."""
    if len(text) > longest:
        head = text[: longest * 2 // 3]
        tail = text[-longest // 4 :]
        text = re.sub(r"\s+\S{0,20}\Z", "", head) + _GAP + re.sub(r"\A\S{0,20}\s+", "", tail)
    lines = text.split("\n")
    return "\n".join([*lines[: _MOST_LINES - 7], _GAP.strip(), *lines[-6:]]) if len(lines) > _MOST_LINES else text


def _cleaned(text: str) -> str:
    """A word joiner keeps a user's `](media:…)` from naming a medium of the study."""
    text = _UNSHOWABLE.sub("\ufffd", re.sub("\r\n?|[\u2028\u2029]", "\n", text))
    return text.replace(MEDIA_LINK, MEDIA_LINK[:-1] + "\u2060:").strip("\n").rstrip()


def _reads_as(markdown: str, text: str) -> bool:
    """Whether raters would see just this text. Links are refused unseen, since publishing a file follows them."""
    if "](" in text or "]:" in text or re.search(r"^[ \t]+\S|  .*  |\t|\\", text, re.MULTILINE):
        return False
    if any(formulas.find(markdown)):
        return False
    html = re.sub(r"</?(?:blockquote|p|br)>", " ", markup.markdown(markdown, guideline=True).html)
    return "<" not in html and unescape(html).split() == text.split()


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{re.sub(r'[^A-Za-z0-9+#-]', '', language)}\n{text}\n{fence}"


def _quoted(text: str, longest: int = _LONGEST) -> str:
    """Prose stands in a quotation, and whatever Markdown would alter there in a block of code."""
    text = _shortened(_cleaned(text), longest)
    if not text.strip():
        return "*(empty)*"
    for written in (text, _MARKS.sub(r"\\\g<0>", text)):
        quotation = "\n".join(f"> {line}".rstrip() for line in written.split("\n"))
        if _reads_as(quotation, text):
            return quotation
    return _fenced(text)


def _titled(caption: str, mark: str = "*") -> str:
    caption = _MARKS.sub(r"\\\g<0>", " ".join(_cleaned(caption).replace("\\", "\\\u2060").split()))
    return mark + caption.replace("](", "]\u2060(") + mark


def _shown(caption: str, content: Content, how: Field | Outputs, role: str) -> Iterator[str]:
    if isinstance(content, Media):
        yield _titled(caption)
        yield f"{'![Image]' if how.kind is Kind.IMAGE else '[Play the clip]'}({MEDIA_LINK}{content.id})"
    elif how.kind is Kind.CHAT and content:
        turns = chat.turns(content, role)
        kept = turns if len(turns) <= 4 else [turns[0], None, *turns[-3:]]
        yield _titled(caption)
        for turn in kept:
            yield _quoted(f"{turn.role.capitalize()}: {turn.content}", _LONGEST // 2) if turn else _GAP.strip()
    else:
        yield _titled(caption)
        is_code = how.kind is Kind.CODE and content.strip()
        yield _fenced(_shortened(_cleaned(content), _LONGEST), how.language) if is_code else _quoted(content)


def _in_words(form: Form, cell: Cell, value: Value, task: Task) -> str:
    question = form.questions[cell.question]
    if value is None:
        return "Several answers are right."
    if question.subject_kinds and isinstance(value, list) and value:  # Of many marks, `describe` gives only a count.
        return "; ".join(question.describe([mark]) for mark in value)
    own = (one.caption for one in question.offered(task) if question.own_fields and one.value == value)
    return next(own, None) or form.describe(cell.question, value)


def body(form: Form, ruling: Precedent) -> str:
    task = ruling.task
    parts = list[str]()
    for one in form.fields:
        if task.fields.get(one.name) and not one.experts_only:
            parts += _shown(one.caption, task.fields[one.name], one, "user")
    for slot, content in task.outputs.items():
        assert form.outputs
        parts += _shown(f"Output {slot}" if len(task.slots) > 1 else "Output", content, form.outputs, "assistant")
    if ruling.outcome is Outcome.EXCLUDED:
        parts += [_titled("The expert’s decision", "**"), "> This item cannot be judged."]
    for cell, value in ruling.answers.items():
        about = f" (output {cell.slot})" if cell.slot and len(task.slots) > 1 else ""
        parts += [
            _titled(f"The expert’s answer to “{form.questions[cell.question].prompt}”{about}", "**"),
            _quoted(_in_words(form, cell, value, task), _LONGEST_REASON),
        ]
    if ruling.reason:
        parts += [_titled("Why", "**"), _quoted(ruling.reason, _LONGEST_REASON)]
    return "\n\n".join(parts)


def written(form: Form, ruling: Precedent, number: int) -> str:
    return f"### Worked example R{number}\n\n{body(form, ruling)}\n\n---"
