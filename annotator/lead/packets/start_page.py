"""The page that goes out with packets. No one knows yet what its reader speaks, so it has every language."""

from annotator.base import catalogs
from annotator.base.bundled import bundled

CONTEXT = "start"
BY_MODEL = "A model translated this page."
_RIGHT_TO_LEFT = "\u200f"  # Plain text has no other way to say so of a line that starts with a digit or a key.


def lines() -> list[str]:
    return (bundled("resources") / "how-to-start.txt").read_text(encoding="utf-8").splitlines()


def start_page(title: str) -> str:
    languages = [one for one in catalogs.available() if one is catalogs.ENGLISH or (CONTEXT, lines()[0]) in one.entries]
    page = [title, " · ".join(one.name for one in languages)]
    for one in languages:
        own = [one.text(line, CONTEXT) for line in (*lines(), *("", BY_MODEL) * one.by_model)]
        page += [
            "",
            f"===== {one.name} =====",
            "",
            *(line and _RIGHT_TO_LEFT * one.right_to_left + line for line in own),
        ]
    return "\n".join(page) + "\n"
