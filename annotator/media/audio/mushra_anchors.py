"""The controls of a MUSHRA test, made from its reference: a hidden copy, and low-passed anchors."""

import io

import numpy as np
import soundfile

from annotator.base.errors import InputError
from annotator.media import reencoding
from annotator.media.audio import audio_files
from annotator.media.audio.audio_files import Clip
from annotator.media.riff import first_riff_chunks, riff


def make(reference: bytes, cutoff: int) -> tuple[bytes, str]:
    """Return an anchor, or with a `cutoff` of 0 the hidden copy, and its media type.

    A silent frame is added, so that the hidden copy's bytes, and with them its id, are not the reference's.
    """
    clip = audio_files.decode(reference)
    samples = np.pad(clip.samples, ((0, 1), (0, 0)))
    if cutoff:
        from scipy import signal

        if 2.3 * cutoff >= clip.rate:
            raise InputError(
                f"it is sampled at {clip.rate} Hz, which is too low for an anchor at {cutoff} Hz. Lower `anchors`."
            )
        # Flat up to the cut-off, and 60 dB down at eight sevenths of it, which is 4 kHz for the usual 3.5.
        taps, beta = signal.kaiserord(60, cutoff / 7 / (clip.rate / 2))
        low_pass = signal.firwin(taps | 1, cutoff * 15 / 14, window=("kaiser", beta), fs=clip.rate)
        samples = signal.fftconvolve(samples, low_pass[:, None], "same", axes=0).astype(np.float32)
        samples = samples.clip(-1, 1)
    return _encoded_like(reference, Clip(samples, clip.rate))


def _encoded_like(reference: bytes, control: Clip) -> tuple[bytes, str]:
    """Encode a control as its reference is encoded if that loses nothing, so that no header marks it."""
    subtype = reencoding.sample_format([reference])
    is_flac = reference.startswith(b"fLaC")
    saved = io.BytesIO()
    soundfile.write(saved, control.samples, control.rate, subtype, format="FLAC" if is_flac else "WAV")
    data = saved.getvalue()
    if reference.startswith(b"RIFF") and soundfile.info(io.BytesIO(reference)).subtype == subtype:
        header = first_riff_chunks(reference[12:])[b"fmt "]
        data = riff(b"WAVE", [(b"fmt ", header), (b"data", first_riff_chunks(data[12:])[b"data"])])
    return audio_files.clean(data)
