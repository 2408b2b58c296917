"""One item for the lead: its labels, its history and its metadata, as a page of text."""

from collections.abc import Mapping
from html import escape
from typing import Any

from annotator.gui.lead.status import label_detail, verdict_detail
from annotator.gui.words import FLAGS, tr
from annotator.lead.history.records import Explanation
from annotator.media.text.markup import RenderedText
from annotator.model.item_search import Happening, ItemDetail
from annotator.model.runs import OutputDetails
from annotator.model.values import to_json
from annotator.questions.form import Form

_ACTIONS = {
    "judged": tr("{who} judged"),
    "revised": tr("{who} revised"),
    "skipped": tr("{who} skipped"),
    "declined": tr("{who} declined"),
    "answered": tr("{who} decided"),
    "ambiguous": tr("{who} decided that it is ambiguous"),
    "excluded": tr("{who} excluded it"),
    "corrected": tr("{who} corrected it"),
    "undone": tr("{who} undid a ruling"),
    "included": tr("{who} took it back in"),
    "recalled": tr("{who} called it back from the expert"),
    "escalated": tr("{who} sent it to an expert"),
}
_LONGEST = 300
_LONGEST_OF_OUTPUT = 80  # Shorter, since each run repeats the same keys.


def _event_html(event: Happening) -> str:
    action = escape(_ACTIONS[event.what].format(who=event.who or tr("The lead")))
    lines = [*event.answers, ", ".join(FLAGS[flag] for flag in event.flags), event.note and f"“{event.note}”"]
    when = escape(event.when[:16].replace("T", " "))
    details = "".join(f"<br>{escape(line)}" for line in lines if line)
    return f'<p><strong>{action}</strong> <span class="muted">{when} UTC</span>{details}</p>'


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def _metadata_html(metadata: Mapping[str, Any], longest: int) -> list[str]:
    texts = {key: value if isinstance(value, str) else to_json(value) for key, value in metadata.items()}
    return [
        f'<p class="line"><span class="muted">{escape(key)}</span> {escape(_cut(text, longest))}</p>'
        for key, text in texts.items()
    ]


def _output_html(output: OutputDetails) -> str:
    title = tr("{system}, run {run}", system=output.system, run=output.run) if output.run else output.system
    lines = _metadata_html(output.metadata, _LONGEST_OF_OUTPUT)
    return f'<p class="line"><strong>{escape(title)}</strong></p>{"".join(lines)}'


def page(
    form: Form, item: ItemDetail, labels: list[Explanation], verdicts_of: tuple[str, str] | None = None
) -> RenderedText:
    """Render an item's labels, history and metadata. A section with nothing in it is left out.

    `verdicts_of` names a judge and a question, whose verdicts then come first.
    """
    has_details = any(output.run or output.metadata for output in item.outputs)
    history = [_event_html(event) for event in item.history]
    if not history:
        history = [f'<p class="muted">{escape(tr("No one has judged it yet."))}</p>']
    sections = {}
    if verdicts_of:
        judge, question = verdicts_of
        title = tr("{judge} beside the labels", judge=judge)
        sections[title] = list(verdict_detail.pieces(form, item, labels, judge, question))
    sections |= {
        tr("Final labels"): list(label_detail.pieces(form, labels)),
        tr("Judgments and history"): history,
        tr("Metadata, hidden from raters"): _metadata_html(item.metadata, _LONGEST),
        tr("About the outputs, hidden from raters"): [_output_html(output) for output in item.outputs if has_details],
    }
    return RenderedText(
        "".join(f"<h3>{escape(title)}</h3>{''.join(parts)}" for title, parts in sections.items() if parts)
    )
