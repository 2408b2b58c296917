"""The page that goes out with packets. No one knows yet what its reader speaks, so it has every language."""

from annotator.base import catalogs
from annotator.base.bundled import bundled

CONTEXT = "start"
BY_MODEL = "A model translated this page."
_RIGHT_TO_LEFT = "\u200f"  # Plain text has no other way to say so of a line that starts with a digit or a key.


def lines(*, app: bool = True, browser: bool = True) -> list[str]:
    """Return the lines of the page, in English, for a team that has packets for the app, pages, or both."""
    is_wanted = {"[all]": True, "[app]": app, "[browser]": browser}  # Such a line heads the lines that it is about.
    section = "[all]"
    wanted = []
    for line in (bundled("resources") / "how-to-start.txt").read_text(encoding="utf-8").splitlines():
        if line in is_wanted:
            section = line
        elif is_wanted[section]:
            wanted.append(line)
    return wanted


def start_page(title: str, *, app: bool = True, browser: bool = False) -> str:
    """Return the page for a study, in English and in each language whose catalog translates it."""
    english = lines(app=app, browser=browser)
    languages = [
        language
        for language in catalogs.available()
        if language is catalogs.ENGLISH or language.text(english[0], CONTEXT) != english[0]
    ]
    page = [title, " · ".join(language.name for language in languages)]
    for language in languages:
        page += ["", f"===== {language.name} =====", ""]
        originals = [*english, "", BY_MODEL] if language.by_model else english
        for original in originals:
            line = language.text(original, CONTEXT)
            if line and language.right_to_left:
                line = _RIGHT_TO_LEFT + line
            page.append(line)
    return "\n".join(page) + "\n"
