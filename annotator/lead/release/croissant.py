"""Croissant 1.0 metadata, with the annotation fields of its Responsible AI extension."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from annotator.lead.release.dataset_card import Files, languages
from annotator.lead.release.method_sentences import Story
from annotator.lead.release.table_rows import Gathered
from annotator.lead.release.tables import ReleaseColumn, Type

_OWN_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileObject", "fileProperty", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet", "references"),
    *("regex", "repeated", "replace", "samplingRate", "separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in _OWN_TERMS}
_TYPES = {Type.WHOLE: "sc:Integer", Type.NUMBER: "sc:Float", Type.SWITCH: "sc:Boolean"}
_FROM_FACTS = {
    "url": ("url",),
    "citeAs": ("citation",),
    "rai:dataCollection": ("data_source", "selection"),
    "rai:annotatorDemographics": ("background",),
    "rai:dataUseCases": ("intended_use",),
    "rai:dataLimitations": ("limitations",),
    "rai:dataSocialImpact": ("impact",),
    "rai:personalSensitiveInformation": ("personal_data",),
}


def _field(
    owner: str, column: ReleaseColumn, source: dict[str, Any], parquet: bool, *, inner: bool = False
) -> dict[str, Any]:
    name = f"{owner}/{quote(column.name, safe='')}"
    field: dict[str, Any] = {"@type": "cr:Field", "@id": name, "name": name, "description": column.about}
    if not inner:
        source = source | {"extract": {"column": column.name}}
    if column.parts:
        return field | {
            "repeated": True,
            "subField": [_field(name, o, source, parquet, inner=True) for o in column.parts],
        }
    if steps := [column.name] * inner + ["path"] * (column.type.is_media and parquet):
        source = source | {"transform": {"jsonPath": ".".join(steps)}}
    field |= {"dataType": _TYPES.get(column.type, "sc:Text"), "source": source}
    return field | {"repeated": True} if column.many else field


def _record_sets(got: Gathered, files: Files) -> Iterator[dict[str, Any]]:
    """One for each file, named like it."""
    for table, paths in files.items():
        for split, path in paths.items():
            name = path.split("/")[-1].partition(".")[0]
            source = {"fileObject": {"@id": path}}
            yield {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "description": f"The {table} of the split {split}.",
                "field": [_field(name, one, source, got.options.parquet) for one in got.schema.tables[table]],
            }


def _distribution(got: Gathered, files: Files, sums: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    encoding = "application/x-parquet" if got.options.parquet else "application/jsonlines"
    tables = [path for paths in files.values() for path in paths.values()]
    for path, kind in (dict.fromkeys(tables, encoding) | {"guideline.md": "text/markdown"}).items():
        described = {"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path}
        yield described | {"encodingFormat": kind, "sha256": sums[path]}
    if got.media:
        kinds = sorted({one.type for one in got.media.values()})
        yield {"@type": "cr:FileSet", "@id": "media", "name": "media", "encodingFormat": kinds, "includes": "media/*/*"}


def write(got: Gathered, story: Story, files: Files, sums: Mapping[str, str], version: int) -> str:
    """What the lead has not given is absent, and so is the date, which would change the bytes."""
    facts = story.facts
    licence = story.facts["licence"].text
    is_spdx = re.fullmatch(r"MIT|[A-Z][\w.-]*-\d\.\d", licence)
    described: dict[str, Any] = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": ["http://mlcommons.org/croissant/1.0", "http://mlcommons.org/croissant/RAI/1.0"],
        "name": re.sub(r"[^A-Za-z0-9]+", "-", story.title).strip("-")[:100] or "labels",
        "description": f"{story.title}\n\n{story.summary}",
        "version": f"{version}.0.0",
        "license": f"https://spdx.org/licenses/{licence}.html" if is_spdx else licence,
        "creator": [
            {"@type": "sc:Person", "name": name.strip()} for name in facts["authors"].text.split(";") if name.strip()
        ],
        "inLanguage": languages(story),
        **{key: " ".join(facts[name].text for name in names).strip() for key, names in _FROM_FACTS.items()},
        "rai:dataAnnotationProtocol": " ".join([*story.protocol, "The instructions are in guideline.md."]),
        "rai:dataAnnotationPlatform": "Annotator",
        "rai:dataAnnotationAnalysis": story.agreement,
        "rai:annotationsPerItem": story.per_item,
        "rai:dataCollectionMissingData": " ".join(story.left_out),
        "distribution": list(_distribution(got, files, sums)),
        "recordSet": list(_record_sets(got, files)),
    }
    return json.dumps({key: one for key, one in described.items() if one}, ensure_ascii=False, indent=2) + "\n"
