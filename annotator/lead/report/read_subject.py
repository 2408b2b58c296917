"""Reads a study or a table for its report."""

import hashlib
from dataclasses import replace

from annotator.lead.analysis import study_evidence
from annotator.lead.analysis.agreement import study_agreement
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.table_answers import VARIANTS_AS_ONE
from annotator.lead.checks import pii_masking
from annotator.lead.checks.api import Checks
from annotator.lead.core import settings, study_details
from annotator.lead.core.redaction import person_names, pseudonyms
from annotator.lead.report import assemble_report, study_counts
from annotator.lead.report.name_masking import ReportNameMasker
from annotator.lead.report.records import Report
from annotator.lead.report.report_data import ReportChoices, ReportData, StudyFacts
from annotator.model.study_details import Declared
from annotator.store.file import File

_INTERVAL = "jackknife"


def of_study(file: File, choices: ReportChoices) -> Report:
    """Read a study, and return its report."""
    findings = Checks(file).find()  # First, so that the texts have left memory before the answers enter it.
    counts = study_counts.take(file)
    expert_pseudonyms = pseudonyms.of_study(file, "expert")
    people = {}
    for name, pseudonym in pseudonyms.of_study(file).items():
        if pseudonym != name:
            only_expert = name in counts.experts and name not in counts.raters
            people[name] = expert_pseudonyms[name] if only_expert else pseudonym
    declared = Declared(study_details.facts(file), study_details.systems(file))
    names = ReportNameMasker(people, person_names.known_people(file), pii_masking.in_items(file))
    subject = ReportData(
        evidence=study_evidence.gather(file, keep_texts=False),
        names=names,
        study=StudyFacts(file, settings.load(file), counts, findings),
        declared=declared,
        choices=choices,
    )
    return assemble_report.assemble(subject, study_agreement.measure(file, _INTERVAL))


def of_table(evidence: Evidence, declared: Declared, choices: ReportChoices) -> Report:
    """Return the report of a table of ratings."""
    answers = [answer for asked in evidence.asked.values() for answer in asked.answers]
    secret = hashlib.sha256()
    for answer in answers:  # A reader who lacks the table cannot try names against the pseudonyms.
        secret.update(repr((answer.item, answer.rater, answer.value)).encode(errors="replace"))
    names = ReportNameMasker(pseudonyms.of_names((answer.rater for answer in answers), secret.digest()))
    # A remark on how the values were read is advice for the lead, and quotes values unmasked.
    agreements = [
        CodedAnswers.of(replace(asked, remark=VARIANTS_AS_ONE if asked.has_variants else "")).summary(_INTERVAL)
        for asked in evidence.asked.values()
    ]
    subject = ReportData(evidence=evidence, names=names, study=None, declared=declared, choices=choices)
    return assemble_report.assemble(subject, agreements)
