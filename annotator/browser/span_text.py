"""What the page's editor of spans needs to know about a question, and about the text that it marks."""

from annotator.media.text import word_diff
from annotator.model.transcript_text import MarkedText
from annotator.questions import label_keys
from annotator.questions.label_colors import label_color
from annotator.questions.spans import Spans

_MOST_BUTTONS = 20  # With more labels than this, they are searched for, and only the first few have keys.
_KEYED_OF_MANY = 5


def of_question(question: Spans) -> dict[str, object]:
    """Return a question's rules, and its `kinds`: the labels, and then the options of each attribute."""
    lists = {label_keys.LABEL: question.options} | {name: found.entries for name, found in question.attributes.items()}
    offered = [(key, option.value) for key, options in lists.items() for option in options if not option.retired]
    searched = len(question.active_options) > _MOST_BUTTONS
    if searched:
        keyed = offered[:_KEYED_OF_MANY] + offered[len(question.active_options) :]
        codes = dict(zip(keyed, label_keys.codes_for(keyed), strict=True))
    else:
        codes = {entry: code for entry, code in label_keys.codes(question).items() if entry in offered}
    kinds = [
        {
            "key": key,
            "title": key.capitalize(),
            "options": [
                {
                    "value": option.value,
                    "caption": option.caption,
                    "retired": option.retired,
                    "code": codes.get((key, option.value), ""),
                    "color": label_color(options, option.value) if key == label_keys.LABEL else "",
                }
                for option in options
            ],
        }
        for key, options in lists.items()
    ]
    return {
        "kinds": kinds,
        "nothing": "0" * max(map(len, codes.values())),
        "searched": searched,
        "most": question.most,
        "snap": question.snap,
        "omissions": question.omissions,
    }


def of_subject(question: Spans, subject: str) -> dict[str, object]:
    """Return a text with its words, and the pieces that a span must stay within. Offsets count code points."""
    pieces = [(0, len(subject))]
    if isinstance(subject, MarkedText) and subject:
        pieces = [(piece.start or 0, piece.end) for piece in subject.pieces]
    return {"text": str(subject), "words": word_diff.word_spans(subject), "pieces": pieces}
