"""Rewrites the documents of an earlier .ylt version as the present version has them."""

from typing import Any

type Document = dict[str, Any]


def migrate(name: str, document: Document, version: int) -> Document:
    """`name` is the member that holds the document, and `version` is the file's."""
    if version < 3 and name == "graph.json" and "framing" in document:
        document["framing"] = _named_fit(document["framing"])
    return document


def _named_fit(framing: Document) -> Document:
    """Before version 3, two flags gave the fit, and a stretched picture was always averaged."""
    fit = "crop" if framing.get("crop") else "stretch" if framing["stretch"] else "letterbox"
    return {"fit": fit, "border": framing["border"], "antialias": fit == "stretch"}
