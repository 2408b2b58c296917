"""The API for files that are in no study: tables of ratings, data on its way to becoming one, and damaged files."""

from annotator.base.lazy_imports import lazy_exports

with lazy_exports(globals()):
    from annotator.analysis import Analysis, analyse
    from annotator.formats.ratings.part_names import FROM_ZERO, NO_PART
    from annotator.formats.ratings.run_columns import NO_RUN, NoRatersError
    from annotator.formats.table.column_preview import inspect, is_ratings_table, rating_columns
    from annotator.lead.analysis.agreement.agreement_summary import as_row as agreement_row
    from annotator.lead.analysis.data_frames import agreement, label_table, labels, measure_table, write_labels
    from annotator.lead.backups.api import listed as backups_of
    from annotator.lead.backups.api import restore, verify
    from annotator.lead.core import guideline_fit, guideline_merges, guideline_outline, guideline_templates
    from annotator.lead.ingest import (
        batch_sources,
        column_detection,
        column_names,
        known_columns,
        native,
        study_preview,
        study_start,
        workload,
    )
    from annotator.lead.ingest.create_study import template_settings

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
