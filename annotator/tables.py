"""The API for files that are in no study: tables of ratings, data on its way to becoming one, and damaged files."""

from typing import TYPE_CHECKING

from annotator.base.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from annotator.analysis import Analysis, analyse
    from annotator.formats.ratings.part_names import FROM_ZERO, NO_PART
    from annotator.formats.ratings.run_columns import NO_RUN, NoRatersError
    from annotator.formats.table.column_preview import inspect, is_ratings_table, rating_columns
    from annotator.lead.analysis.agreement.agreement_summary import as_row as agreement_row
    from annotator.lead.analysis.data_frames import agreement, label_table, labels, measure_table, write_labels
    from annotator.lead.backups.api import listed as backups_of
    from annotator.lead.backups.api import restore, verify
    from annotator.lead.core.guideline import guideline_fit, guideline_merges, guideline_outline, guideline_templates
    from annotator.lead.ingest.benchmarks import native
    from annotator.lead.ingest.columns import batch_sources, column_detection, column_names
    from annotator.lead.ingest.setup import study_preview, study_start, workload
    from annotator.lead.ingest.setup.create_study import template_settings
    from annotator.lead.ingest.updates import known_columns
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "Analysis": "annotator.analysis:Analysis",
            "analyse": "annotator.analysis:analyse",
            "FROM_ZERO": "annotator.formats.ratings.part_names:FROM_ZERO",
            "NO_PART": "annotator.formats.ratings.part_names:NO_PART",
            "NO_RUN": "annotator.formats.ratings.run_columns:NO_RUN",
            "NoRatersError": "annotator.formats.ratings.run_columns:NoRatersError",
            "inspect": "annotator.formats.table.column_preview:inspect",
            "is_ratings_table": "annotator.formats.table.column_preview:is_ratings_table",
            "rating_columns": "annotator.formats.table.column_preview:rating_columns",
            "agreement_row": "annotator.lead.analysis.agreement.agreement_summary:as_row",
            "agreement": "annotator.lead.analysis.data_frames:agreement",
            "label_table": "annotator.lead.analysis.data_frames:label_table",
            "labels": "annotator.lead.analysis.data_frames:labels",
            "measure_table": "annotator.lead.analysis.data_frames:measure_table",
            "write_labels": "annotator.lead.analysis.data_frames:write_labels",
            "backups_of": "annotator.lead.backups.api:listed",
            "restore": "annotator.lead.backups.api:restore",
            "verify": "annotator.lead.backups.api:verify",
            "guideline_fit": "annotator.lead.core.guideline.guideline_fit",
            "guideline_merges": "annotator.lead.core.guideline.guideline_merges",
            "guideline_outline": "annotator.lead.core.guideline.guideline_outline",
            "guideline_templates": "annotator.lead.core.guideline.guideline_templates",
            "batch_sources": "annotator.lead.ingest.columns.batch_sources",
            "column_detection": "annotator.lead.ingest.columns.column_detection",
            "column_names": "annotator.lead.ingest.columns.column_names",
            "known_columns": "annotator.lead.ingest.updates.known_columns",
            "native": "annotator.lead.ingest.benchmarks.native",
            "study_preview": "annotator.lead.ingest.setup.study_preview",
            "study_start": "annotator.lead.ingest.setup.study_start",
            "workload": "annotator.lead.ingest.setup.workload",
            "template_settings": "annotator.lead.ingest.setup.create_study:template_settings",
        },
    )

__all__ = [
    "FROM_ZERO",
    "NO_PART",
    "NO_RUN",
    "Analysis",
    "NoRatersError",
    "agreement",
    "agreement_row",
    "analyse",
    "backups_of",
    "batch_sources",
    "column_detection",
    "column_names",
    "guideline_fit",
    "guideline_merges",
    "guideline_outline",
    "guideline_templates",
    "inspect",
    "is_ratings_table",
    "known_columns",
    "label_table",
    "labels",
    "measure_table",
    "native",
    "rating_columns",
    "restore",
    "study_preview",
    "study_start",
    "template_settings",
    "verify",
    "workload",
    "write_labels",
]
