"""Blind human judgment of AI benchmarks. Importing this loads no Qt."""

from typing import TYPE_CHECKING

from annotator.base.errors import (
    AnnotatorError,
    AnswerError,
    FileError,
    HubError,
    InputError,
    LeakError,
    LoginError,
    OfflineError,
    PassphraseError,
)
from annotator.base.lazy_exports import lazy_exports
from annotator.model.values import NOT_APPLICABLE

if TYPE_CHECKING:
    from annotator.packet import CasePacket, Packet
    from annotator.questions.conflict_choices import Take
    from annotator.study import Study
    from annotator.tables import agreement, analyse, labels, restore, verify
    from annotator.transcript import Transcript
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "CasePacket": "annotator.packet:CasePacket",
            "Packet": "annotator.packet:Packet",
            "Take": "annotator.questions.conflict_choices:Take",
            "Study": "annotator.study:Study",
            "agreement": "annotator.tables:agreement",
            "analyse": "annotator.tables:analyse",
            "labels": "annotator.tables:labels",
            "restore": "annotator.tables:restore",
            "verify": "annotator.tables:verify",
            "Transcript": "annotator.transcript:Transcript",
        },
    )

__all__ = [
    "NOT_APPLICABLE",
    "AnnotatorError",
    "AnswerError",
    "CasePacket",
    "FileError",
    "HubError",
    "InputError",
    "LeakError",
    "LoginError",
    "OfflineError",
    "Packet",
    "PassphraseError",
    "Study",
    "Take",
    "Transcript",
    "agreement",
    "analyse",
    "labels",
    "restore",
    "verify",
]
