"""The lead's standing choices for packets: their limits, and their seal."""

import math
from dataclasses import asdict, replace

from annotator.base.errors import InputError
from annotator.formats import encryption
from annotator.media.image import images
from annotator.model.packets import MEGABYTE, Limits
from annotator.model.values import storable
from annotator.store.file import File
from annotator.store.key import deliveries, ledger
from annotator.store.packet_writer import Shrink

LEAST_PIXELS = 64
LEAST_PASSPHRASE = 12


def limits(study: File) -> Limits:
    return Limits(**deliveries.kept(study, "limits", {}))


def set_limits(study: File, tasks: int | None, megabytes: float | None, pixels: int | None) -> Limits:
    """None leaves a limit as it is."""
    given = {"max_tasks": tasks, "max_megabytes": megabytes, "max_pixels": pixels}
    for name, value in given.items():
        kinds = (int, float) if name == "max_megabytes" else (int,)
        if value is not None and not (type(value) in kinds and 0 <= value < math.inf):
            raise InputError(f"`{name}` cannot be {value!r}. Give a positive number, or 0 for no limit.")
    if pixels and pixels < LEAST_PIXELS:
        raise InputError(f"Images of {pixels} pixels would show nothing. Give {LEAST_PIXELS} or more, or 0.")
    with study.writing():
        old = limits(study)
        new = replace(
            old,
            max_tasks=old.max_tasks if tasks is None else tasks,
            max_megabytes=old.max_megabytes if megabytes is None else megabytes,
            max_pixels=old.max_pixels if pixels is None else pixels,
        )
        if new != old:
            deliveries.keep(study, "limits", asdict(new))
            ledger.record(study, "limits", **asdict(new))
        return new


def room(limits: Limits, passphrase: str | None) -> float:
    """Return the most bytes that one file may have, or 0 if there is no limit."""
    caps = [limits.max_megabytes] if limits.max_megabytes else []
    if passphrase:
        caps.append(encryption.MOST_MEGABYTES)
    return min(caps, default=0) * MEGABYTE


def shrinker(pixels: int) -> Shrink:
    def shrink(data: bytes, kind: str) -> tuple[bytes, str]:
        return (pixels and kind.startswith("image/") and images.scaled_down(data, pixels)) or (data, kind)

    return shrink


def passphrase(study: File) -> str | None:
    """While packets are sealed."""
    return passphrases(study)[0] if deliveries.kept(study, "sealed", False) else None


def passphrases(study: File) -> list[str]:
    """All that were ever set, the latest first, since a return is sealed as its packet was."""
    return list(deliveries.kept(study, "passphrases", []))


def seal(study: File, chosen: str | None) -> str:
    """Without a chosen passphrase the last one stays, or one is drawn."""
    if chosen is not None and (len(encryption.tidy(chosen)) < LEAST_PASSPHRASE or not storable(chosen)):
        raise InputError(
            f"A passphrase of under {LEAST_PASSPHRASE} characters can be guessed. Give a longer one, or have one drawn."
        )
    with study.writing():
        earlier = passphrases(study)
        phrase = encryption.tidy(chosen) if chosen else earlier[0] if earlier else encryption.new_passphrase()
        if phrase != passphrase(study):
            deliveries.keep(study, "passphrases", list(dict.fromkeys([phrase, *earlier])))
            deliveries.keep(study, "sealed", True)
            ledger.record(study, "seal", on=True)
        return phrase


def stop_sealing(study: File) -> None:
    with study.writing():
        if passphrase(study):
            deliveries.keep(study, "sealed", False)
            ledger.record(study, "seal", on=False)
