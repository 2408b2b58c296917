"""Reads a study or a table for its report."""

import hashlib

from annotator.lead.analysis import study_evidence
from annotator.lead.analysis.agreement import study_agreement
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers
from annotator.lead.analysis.agreement.measures import OwnMeasures
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence
from annotator.lead.checks import published_details
from annotator.lead.core import settings, study_details
from annotator.lead.core.redaction import person_names, pseudonyms
from annotator.lead.report import assemble_report, counts
from annotator.lead.report.name_masking import ReportNameMasker
from annotator.lead.report.records import Report
from annotator.lead.report.subject import ReportChoices, StudyFacts, Subject
from annotator.model.reports import Agreement
from annotator.model.settings import Level
from annotator.model.study_details import Declared
from annotator.store.file import File

_INTERVAL = "jackknife"


def of_study(file: File, choices: ReportChoices) -> Report:
    counted = counts.take(file)
    experts = pseudonyms.of_study(file, "expert")
    people = {
        name: experts[name] if name in counted.experts and name not in counted.raters else pseudonym
        for name, pseudonym in pseudonyms.of_study(file).items()
        if pseudonym != name
    }
    declared = Declared(study_details.facts(file), study_details.systems(file))
    names = ReportNameMasker(people, person_names.known_people(file), published_details.in_items(file))
    subject = Subject(
        study_evidence.gather(file), names, StudyFacts(file, settings.load(file), counted), declared, choices
    )
    return assemble_report.assemble(subject, study_agreement.measure(file, _INTERVAL))


def _agreement(asked: QuestionEvidence) -> Agreement:
    question = asked.question
    coded = CodedAnswers.of(asked, None)
    found = coded.tally.measure(coded.level, coded.ratings.domain, _INTERVAL)
    # The measures of segments need each clip's length, which a table lacks.
    if not question or not question.figures([]) or asked.level is Level.SEGMENTS:
        return found
    own = OwnMeasures(question)
    for one in asked.counted():
        own.add(one.item, one.systems, one.value, ())
    return own.added_to(found, _INTERVAL)


def of_table(evidence: Evidence, declared: Declared, choices: ReportChoices) -> Report:
    answers = [one for asked in evidence.asked.values() for one in asked.answers]
    secret = hashlib.sha256()
    for one in answers:  # A reader who lacks the table cannot try names against the pseudonyms.
        secret.update(repr((one.item, one.rater, one.value)).encode(errors="replace"))
    names = ReportNameMasker(pseudonyms.of_names((one.rater for one in answers), secret.digest()))
    measured = [_agreement(asked) for asked in evidence.asked.values()]
    return assemble_report.assemble(Subject(evidence, names, None, declared, choices), measured)
