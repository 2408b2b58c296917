"""One item for the lead: its labels, its history and its metadata, as a page of text."""

from html import escape

from annotator.gui.lead.status import label_detail
from annotator.gui.words import FLAGS, tr
from annotator.lead.history.records import Explanation
from annotator.media.text.markup import RenderedText
from annotator.model.item_search import Happening, ItemDetail
from annotator.model.values import to_json
from annotator.questions.form import Form

_DEEDS = {
    "judged": tr("{who} judged"),
    "revised": tr("{who} revised"),
    "skipped": tr("{who} skipped"),
    "declined": tr("{who} declined"),
    "answered": tr("{who} ruled"),
    "ambiguous": tr("{who} ruled it ambiguous"),
    "excluded": tr("{who} excluded it"),
    "undone": tr("{who} undid a ruling"),
    "included": tr("{who} took it back in"),
    "recalled": tr("{who} called it back from the expert"),
    "escalated": tr("{who} sent it to an expert"),
}
_LONGEST = 300


def _happening(one: Happening) -> str:
    deed = escape(_DEEDS[one.what].format(who=one.who or tr("The lead")))
    lines = [*one.answers, ", ".join(FLAGS[flag] for flag in one.flags), one.note and f"“{one.note}”"]
    when = escape(one.when[:16].replace("T", " "))
    told = "".join(f"<br>{escape(line)}" for line in lines if line)
    return f'<p><strong>{deed}</strong> <span class="muted">{when} UTC</span>{told}</p>'


def page(form: Form, item: ItemDetail, labels: list[Explanation]) -> RenderedText:
    texts = {key: value if isinstance(value, str) else to_json(value) for key, value in item.metadata.items()}
    metadata = [
        f'<p class="line"><span class="muted">{escape(key)}</span> {escape(text[:_LONGEST])}</p>'
        for key, text in texts.items()
    ]
    sections = {
        tr("Labels"): [label_detail.html(form, one) for one in labels],
        tr("Judgments and history"): [_happening(one) for one in item.history]
        or [f'<p class="muted">{escape(tr("No one has judged it yet."))}</p>'],
        tr("Metadata, hidden from raters"): metadata,
    }
    return RenderedText(
        "".join(f"<h3>{escape(title)}</h3>{''.join(parts)}" for title, parts in sections.items() if parts)
    )
