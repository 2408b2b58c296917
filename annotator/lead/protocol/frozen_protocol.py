"""Freezes the protocol as a document, whose hash is its fingerprint."""

import hashlib
import json
from pathlib import Path
from typing import Any

from annotator.base.errors import FileError, InputError
from annotator.base.files import replacing
from annotator.lead.core import settings, study_details
from annotator.model.protocol import Frozen
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger, protocol
from annotator.store.key.events import Event

IN_WORDS = ("main_comparison", "exclusion_rules", "sample_size")  # The facts that are frozen too.


def _bytes(document: dict[str, Any]) -> bytes:
    return (json.dumps(document, ensure_ascii=False, indent=2, sort_keys=True) + "\n").encode()


def _fingerprint(document: dict[str, Any]) -> str:
    return hashlib.sha256(_bytes(document)).hexdigest()


def _document(file: File) -> dict[str, Any]:
    chosen = settings.load(file)
    guideline = open_half.guideline(file)
    facts = study_details.facts(file)
    number, digest = protocol.material(file)
    if not number:
        raise InputError(f"{file.path} has no items, so it has no sample size to freeze. Add them first.")
    return {
        "settings": chosen.table,
        "guideline": {"version": guideline.version, "sha256": hashlib.sha256(guideline.text.encode()).hexdigest()},
        "sample": {
            "size": min(chosen.plan.items or number, number),
            "of": number,
            "overlap": chosen.plan.overlap,
            "sha256": digest,
        },
        "systems": items.systems(file),
        **{name: {"text": facts.get(name, "")} for name in IN_WORDS},  # Where an erasure looks for names.
    }


def _frozen(event: Event) -> Frozen:
    document = event.detail["document"]
    return Frozen(
        event.created,
        event.who,
        event.detail["judgments"],
        event.detail["fingerprint"],
        document["guideline"]["version"],
        document["sample"]["size"],
        document["sample"]["overlap"],
        tuple(one["name"] for one in document["settings"]["questions"]),
        tuple(document["systems"]),
        document["main_comparison"]["text"],
        document["exclusion_rules"]["text"],
    )


def every(file: File) -> list[Frozen]:
    """Oldest first."""
    return [_frozen(one) for one in protocol.events(file, "freeze")]


def freeze(file: File) -> Frozen:
    """Freezing the same protocol again changes nothing."""
    with file.writing():
        document = _document(file)
        earlier = every(file)
        fingerprint = _fingerprint(document)
        if not earlier or earlier[-1].fingerprint != fingerprint:
            ledger.record(file, "freeze", fingerprint=fingerprint, judgments=protocol.judged(file), document=document)
        return every(file)[-1]


def write(file: File, path: Path, fingerprint: str, *, replace: bool) -> None:
    """The last document whose fingerprint begins so."""
    found = [one.detail for one in protocol.events(file, "freeze") if one.detail["fingerprint"].startswith(fingerprint)]
    if not found:
        cure = "`annotator protocol` lists the fingerprints." if fingerprint else "Freeze it first."
        raise InputError(f"{file.path} has no such frozen protocol. {cure}")
    if _fingerprint(found[-1]["document"]) != found[-1]["fingerprint"]:
        raise InputError(
            "An erasure took a name out of the frozen protocol, so it no longer has its fingerprint. "
            "Use a copy that was saved before, or freeze it again."
        )
    if path.suffix != ".json":
        raise FileError(f"{path} does not end in .json. Choose a name that does.")
    if path.exists() and not replace:
        raise FileError(f"{path} exists already. Choose another name, or replace it with --force.")
    with replacing(path) as scratch:
        scratch.write_bytes(_bytes(found[-1]["document"]))
