"""Reads the lead's standing choices for packets: their limits, and their seal."""

from dataclasses import asdict

from annotator.formats import encryption
from annotator.media.image import images
from annotator.model.packets import MEGABYTE, Limits
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import deliveries, ledger
from annotator.store.packet_writer import Shrink


def limits(study: File) -> Limits:
    """Return the limits of one file."""
    return Limits(**deliveries.kept(study, "limits", {}))


def room(limits: Limits, passphrase: str | None) -> float:
    """Return the most bytes that one file may have, or 0 if there is no limit."""
    caps = [limits.max_megabytes] if limits.max_megabytes else []
    if passphrase:
        caps.append(encryption.MOST_MEGABYTES)
    return min(caps, default=0) * MEGABYTE


def note_in_packet(study: File, packet: File, rater: Rater, packet_limits: Limits) -> None:
    """Note in a new packet its limits, the tasks that were taken back, and whether the study was ever restored."""
    open_half.set_meta(packet, "limits", asdict(packet_limits))
    open_half.set_meta(packet, "withdrawn", deliveries.taken_back(study, rater.id))
    open_half.set_meta(packet, "restored", bool(ledger.times_done(study, "restore")))


def shrinker(pixels: int) -> Shrink:
    """Return a function that scales an image down to so many pixels on its longer side. 0 is no limit."""

    def shrink(data: bytes, media_type: str) -> tuple[bytes, str]:
        if pixels and media_type.startswith("image/"):
            return images.scaled_down(data, pixels) or (data, media_type)
        return data, media_type

    return shrink


def passphrase(study: File) -> str | None:
    """Return the passphrase that packets are sealed with, or None while they are not sealed."""
    return passphrases(study)[0] if deliveries.kept(study, "sealed", False) else None


def passphrases(study: File) -> list[str]:
    """Return every passphrase that was ever set, the latest first. A return is sealed as its packet was."""
    return list(deliveries.kept(study, "passphrases", []))
