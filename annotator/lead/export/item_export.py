"""Items as the lines that `add` reads, with their media in a folder beside them."""

import json
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from annotator.base.files import replacing
from annotator.formats.table.rows import plain_name
from annotator.lead.core import settings
from annotator.lead.ingest.item_rows import EMPTY_OUTPUTS
from annotator.media import media_files
from annotator.model.settings import Kind
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items, remedies

_GROUPS = ("outputs", "gold", "suggestions")
_SAME_FORMAT = {".jpeg": ".jpg", ".tif": ".tiff", ".opus": ".ogg", ".oga": ".ogg"}


def rows(file: File, folder: Path | None) -> Iterator[dict[str, Any]]:
    """With no folder, media keep the paths that they were added by."""

    chosen = settings.load(file)
    form = chosen.form
    made = chosen.controls.systems
    kinds = {field.name: field.kind for field in form.fields} | {"outputs": form.outputs and form.outputs.kind}

    def shown(name: str, stored: Stored, path: str | None) -> Any:
        if isinstance(stored, str):
            return json.loads(stored) if stored and kinds[name] is Kind.CHAT else stored
        return _write_media(file, stored, path or "", folder) if folder else path

    taken = {"id", *map(plain_name, kinds)}

    def is_taken(key: str) -> bool:
        return plain_name(key) in taken or plain_name(key).startswith("outputs.")

    for item in remedies.originals(file, items.every(file)):
        row: dict[str, Any] = {"id": item.name}
        row |= {name: shown(name, one, item.paths.get(name)) for name, one in contents.body(file, item.content).items()}
        # A column that was hidden, or passed over with --id or --map, must not be read back as one that raters see.
        row |= {"metadata." * is_taken(key) + key: value for key, value in item.metadata.items()}
        if item.outputs:
            # Outputs that were made from a reference have no path, and are made again when the item is added.
            row["outputs"] = {
                s: shown("outputs", contents.body(file, o.content), o.path)
                for s, o in item.outputs.items()
                if o.path or s not in made
            }
        yield row | {
            group: dict(given) for group, given in (("gold", item.gold), ("suggestions", item.suggestions)) if given
        }


def _write_media(file: File, stored: dict[str, str], original: str, folder: Path) -> str:
    media = contents.medium(file, stored)
    name = PurePosixPath(original.strip().replace("\\", "/"))
    suffix = media_files.suffix(media.type)
    given = name.suffix.lower()
    target = folder / media.id[:16] / (name.name if _SAME_FORMAT.get(given, given) == suffix else name.stem + suffix)
    if not target.exists():
        with replacing(target) as scratch:
            scratch.write_bytes(media.read())
    return target.relative_to(folder.parent).as_posix()


def flat(row: dict[str, Any]) -> dict[str, Any]:
    """An item's line as CSV columns."""
    cells = {key: value for key, value in row.items() if key not in _GROUPS or not isinstance(value, dict)}
    for group in _GROUPS:
        if isinstance(row.get(group), dict):
            cells |= {f"{group}.{name}": value for name, value in row[group].items()}
    if empty := [system for system, text in row.get("outputs", {}).items() if text == ""]:
        cells[EMPTY_OUTPUTS] = "\n".join(empty)
    return cells


def columns(file: File, form: Form) -> list[str]:
    names = dict.fromkeys(["id", *(field.name for field in form.fields)])
    for row in rows(file, None):
        names |= dict.fromkeys(flat(row))
    return list(names)
