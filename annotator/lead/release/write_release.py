"""Writes a release so that its folder appears whole or not at all, and records it in the study."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.base.files import rename, replacing
from annotator.base.progress import advance
from annotator.lead.release import croissant, parquet, release_draft, splits
from annotator.lead.release.release_draft import ReleaseDraft
from annotator.model.releases import Release, ReleaseOptions
from annotator.store.file import File
from annotator.store.key import ledger, released


def _check_paths(folder: Path, withheld: Path | None, options: ReleaseOptions) -> None:
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise FileError(f"{folder} exists already, and a release replaces nothing. Name a new folder.")
    if folder.resolve() == Path.cwd():
        raise FileError(f"{folder} is the folder that you are in. Name a new folder.")
    if withheld is None:
        return
    if not options.withhold_test:
        raise InputError(f"No labels are withheld, so there are none for {withheld}. Add --withhold-test.")
    if withheld.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{withheld} lies in the release, which would give the labels away. Choose another place.")
    if withheld.suffix.lower() != ".jsonl":
        raise InputError(f"The withheld labels are JSON Lines. End the name of {withheld} in .jsonl.")
    if os.path.lexists(withheld):
        raise FileError(f"{withheld} exists already, and a release replaces nothing. Choose another name.")


def _fill(folder: Path, draft: ReleaseDraft) -> None:
    """Write every file of the release into a folder, and their checksums last."""
    content = draft.content
    sums = {}

    def checksum_and_sync(name: str) -> None:
        with (folder / name).open("rb+") as written:
            sums[name] = hashlib.file_digest(written, "sha256").hexdigest()
            os.fsync(written.fileno())

    def put(name: str, parts: Iterable[bytes]) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as out:
            out.writelines(parts)
        checksum_and_sync(name)

    for done, (name, medium) in enumerate(content.media.items()):
        advance(done, len(content.media))
        put(name, [medium.read()])
    for table, paths in draft.files.items():
        for split, name in paths.items():
            advance()
            put(
                release_draft.table_path(content.options, table, split, ".jsonl"),
                content.lines[table, split].encoded(),
            )
            if content.options.parquet:
                parquet.write(folder / name, content.lines[table, split], content.schema.tables[table], folder)
                checksum_and_sync(name)
    for name, text in draft.texts.items():
        put(name, [text.encode()])
    put("croissant.json", [croissant.write(content, draft.methods, draft.files, sums, draft.release.version).encode()])
    put("SHA256SUMS", [f"{sums[name]}  {name}\n".encode() for name in sorted(sums)])


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _place(draft: ReleaseDraft, folder: Path, withheld: Path | None, undo: ExitStack) -> None:
    """Fill a staging folder and rename it into place. Each step puts its reversal on `undo`."""
    for parent in reversed([parent for parent in folder.parents if not parent.exists()]):
        parent.mkdir()
        undo.callback(_remove_if_empty, parent)
    stage = folder.parent / f".{secrets.token_hex(6)}.part"
    stage.mkdir()
    undo.callback(shutil.rmtree, stage, ignore_errors=True)
    _fill(stage, draft)
    _check_paths(folder, withheld, draft.content.options)  # Either may have come meanwhile.
    if withheld:
        with replacing(withheld) as scratch:
            scratch.write_bytes(b"".join(draft.content.withheld_lines.encoded()))
        undo.callback(withheld.unlink, missing_ok=True)
    if folder.exists():
        folder.rmdir()
        undo.callback(folder.mkdir, exist_ok=True)
    rename(stage, folder)
    undo.callback(rename, folder, stage)


def write(
    file: File, folder: Path, options: ReleaseOptions, withheld: Path | None, review: Callable[[Release], object]
) -> Release:
    """Write a release and record it. `review` sees what is about to be written, and stops it by raising."""
    try:
        _check_paths(folder, withheld, options)
        with ExitStack() as undo:
            with file.writing():
                draft = release_draft.draft(file, options)
                release = draft.release
                review(release)
                if release.is_new:
                    released.add(file, release.version, draft.content.item_rows.values())
                ledger.record(
                    file,
                    "release",
                    version=release.version,
                    size=len(draft.content.item_rows),
                    digest=draft.digest,
                    recipe=splits.recipe(options),
                    path=str(folder.absolute()),
                    beside=[str(withheld.absolute())] if withheld else [],
                )
                _place(draft, folder.absolute(), withheld, undo)
            undo.pop_all()
    except OSError as error:
        raise FileError(f"{folder} cannot be written: {error.strerror}. Choose another place.") from error
    return replace(release, folder=folder)
