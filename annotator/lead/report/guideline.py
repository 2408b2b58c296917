"""The guideline as raters read it, with its images, clips and formulas inside the page."""

import io
import re
from base64 import b64encode
from itertools import pairwise

from annotator.base.words import count
from annotator.lead.report.parts import Heading, Quoted, ReportSection, joined, prose
from annotator.lead.report.subject import StudyFacts, Subject
from annotator.media.image import images
from annotator.media.text import markup
from annotator.model.tasks import MEDIA_LINK
from annotator.store import contents, open_half
from annotator.store.file import File

_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp")  # By every browser.


def _address(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def _medium(file: File, media_id: str, caption: str = "") -> str:
    if not contents.has_media(file, media_id):
        return f"{caption} (the image or clip is no longer in the study)"
    found = contents.medium(file, {"media": media_id})
    if found.type.startswith("audio/"):
        return f'{caption} <audio controls src="{_address(found.type, found.read())}"></audio>'
    media_type = found.type
    data = found.read()
    if media_type not in _SHOWN:
        images.decode(data).save(out := io.BytesIO(), "PNG")
        media_type = "image/png"
        data = out.getvalue()
    return f'{caption} <img alt="An image of the guideline" src="{_address(media_type, data)}">'


def _html(file: File, text: str) -> str:
    """Users' own angle brackets and quotation marks are escaped by now, so only markup's tags can match."""
    page = markup.markdown(text, guideline=True)
    html = re.sub(rf'<img src="{MEDIA_LINK}([^"]*)">', lambda found: _medium(file, found[1]), page.html)
    html = re.sub(rf'<a href="{MEDIA_LINK}([^"]*)">(.*?)</a>', lambda found: _medium(file, found[1], found[2]), html)
    html = re.sub(
        r'<img src="formula:(\d+)"[^>]*>',
        lambda found: (
            f'<img class="formula" alt="A formula" src="{_address("image/svg+xml", page.drawings[int(found[1])].svg)}">'
        ),
        html,
    )
    return re.sub(r"<(/?)h([1-6])>", lambda found: f"<{found[1]}h{min(int(found[2]) + 3, 6)}>", html)


def _versions(part: ReportSection, subject: Subject, study: StudyFacts) -> None:
    every = open_half.guidelines(study.file)
    used = sorted(study.census.versions)
    last = every[-1]
    warning = study.settings.form.care.warning
    if not last.text.strip():
        part.add("The study has no written guideline.")
        part.limits += ["The study has no written guideline."] * bool(subject.judgments)
        return
    under = f"Judgments were made under version{'s' * (len(used) > 1)} {joined(map(str, used))}."
    part.add(
        prose(
            f"This is version {last.version}, the latest." if len(every) > 1 else "The guideline has one version.",
            under * (bool(used) and len(every) > 1),
            "Whether imported judgments followed it is not known." * bool(study.census.imported),
        ),
        Quoted(_html(study.file, subject.names.text(last.text)), warning),
    )
    if len(used) > 1:
        part.limits.append(
            f"The guideline changed during the study: judgments fall under {count(len(used), 'version')}."
        )
    for old, new in pairwise(every):
        if used and old.version >= used[0]:
            changed = markup.changes(subject.names.text(old.text), subject.names.text(new.text), whole=False)
            part.add(Heading(f"Changes from version {old.version} to {new.version}"), Quoted(changed.html, warning))


def write(subject: Subject) -> ReportSection:
    part = ReportSection("guideline", "Guideline")
    if subject.study:
        _versions(part, subject, subject.study)
    else:
        part.add("A table of ratings does not hold its guideline. Give it beside this report.")
    return part
