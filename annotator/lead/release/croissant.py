"""Writes Croissant 1.0 metadata, with the annotation fields of its Responsible AI extension."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from annotator.lead.release.dataset_card import Files, languages
from annotator.lead.release.method_sentences import MethodsText
from annotator.lead.release.release_content import ReleaseContent
from annotator.lead.release.tables import ColumnType, ReleaseColumn

_CROISSANT_TERMS = (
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
} | {term: f"cr:{term}" for term in _CROISSANT_TERMS}
_TYPES = {ColumnType.WHOLE: "sc:Integer", ColumnType.NUMBER: "sc:Float", ColumnType.SWITCH: "sc:Boolean"}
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
    """Describe a column as a Croissant field. An `inner` column is a member of the records in another column."""
    name = f"{owner}/{quote(column.name, safe='')}"
    field: dict[str, Any] = {"@type": "cr:Field", "@id": name, "name": name, "description": column.about}
    if not inner:
        source = source | {"extract": {"column": column.name}}
    if column.parts:
        return field | {
            "repeated": True,
            "subField": [_field(name, part, source, parquet, inner=True) for part in column.parts],
        }
    json_path = []
    if inner:
        json_path.append(column.name)
    if column.type.is_media and parquet:
        json_path.append("path")
    if json_path:
        source = source | {"transform": {"jsonPath": ".".join(json_path)}}
    field |= {"dataType": _TYPES.get(column.type, "sc:Text"), "source": source}
    if column.many:
        field["repeated"] = True
    return field


def _record_sets(content: ReleaseContent, files: Files) -> Iterator[dict[str, Any]]:
    """Yield a record set for each file of a table, named like the file."""
    for table, paths in files.items():
        for split, path in paths.items():
            name = path.split("/")[-1].partition(".")[0]
            source = {"fileObject": {"@id": path}}
            yield {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "description": f"The {table} of the split {split}.",
                "field": [
                    _field(name, column, source, content.options.parquet) for column in content.schema.tables[table]
                ],
            }


def _distribution(content: ReleaseContent, files: Files, sums: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    encoding = "application/x-parquet" if content.options.parquet else "application/jsonlines"
    tables = [path for paths in files.values() for path in paths.values()]
    for path, kind in (dict.fromkeys(tables, encoding) | {"guideline.md": "text/markdown"}).items():
        described = {"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path}
        yield described | {"encodingFormat": kind, "sha256": sums[path]}
    if content.media:
        kinds = sorted({medium.type for medium in content.media.values()})
        yield {"@type": "cr:FileSet", "@id": "media", "name": "media", "encodingFormat": kinds, "includes": "media/*/*"}


def write(content: ReleaseContent, methods: MethodsText, files: Files, sums: Mapping[str, str], version: int) -> str:
    """Return the text of croissant.json.

    What the lead has not given is absent, and so is the date, which would change the bytes.
    """
    facts = methods.facts
    licence = methods.facts["licence"].text
    is_spdx = re.fullmatch(r"MIT|[A-Z][\w.-]*-\d\.\d", licence)
    described: dict[str, Any] = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": ["http://mlcommons.org/croissant/1.0", "http://mlcommons.org/croissant/RAI/1.0"],
        "name": re.sub(r"[^A-Za-z0-9]+", "-", methods.title).strip("-")[:100] or "labels",
        "description": f"{methods.title}\n\n{methods.summary}",
        "version": f"{version}.0.0",
        "license": f"https://spdx.org/licenses/{licence}.html" if is_spdx else licence,
        "creator": [
            {"@type": "sc:Person", "name": name.strip()} for name in facts["authors"].text.split(";") if name.strip()
        ],
        "inLanguage": languages(methods),
        **{key: " ".join(facts[name].text for name in names).strip() for key, names in _FROM_FACTS.items()},
        "rai:dataAnnotationProtocol": " ".join([*methods.protocol, "The instructions are in guideline.md."]),
        "rai:dataAnnotationPlatform": "Annotator",
        "rai:dataAnnotationAnalysis": methods.agreement,
        "rai:annotationsPerItem": methods.per_item,
        "rai:dataCollectionMissingData": " ".join(methods.left_out),
        "distribution": list(_distribution(content, files, sums)),
        "recordSet": list(_record_sets(content, files)),
    }
    return json.dumps({key: value for key, value in described.items() if value}, ensure_ascii=False, indent=2) + "\n"
