"""Blind human judgment of AI benchmarks. Importing this loads no Qt."""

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
from annotator.base.lazy_imports import lazy_exports
from annotator.model.values import NOT_APPLICABLE

with lazy_exports(globals()):
    from annotator.packet import CasePacket, Packet
    from annotator.questions.conflict_choices import Take
    from annotator.study import Study
    from annotator.tables import agreement, analyse, labels, restore, verify
    from annotator.transcript import Transcript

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
