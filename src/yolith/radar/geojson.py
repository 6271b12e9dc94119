"""A survey's lines and targets as GeoJSON (RFC 7946)."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

type Record = Mapping[str, Any]  # one file's record, as in the JSON of `yolith run`
type Coordinates = Sequence[tuple[float, float]]  # latitudes and longitudes

DEGREE_DIGITS = 8  # a millimetre


def as_geojson(lines: Iterable[tuple[Record, Coordinates]], incomplete: str | None = None) -> bytes:
    """A line or a target that has no position is still written, with a null geometry."""
    features = [feature for record, path in lines for feature in _features(record, path)]
    ending = {"incomplete": incomplete} if incomplete else {}
    return (json.dumps({"type": "FeatureCollection", **ending, "features": features}) + "\n").encode()


def _features(record: Record, path: Coordinates) -> Iterator[Record]:
    points = [[round(longitude, DEGREE_DIGITS), round(latitude, DEGREE_DIGITS)] for latitude, longitude in path]
    yield _feature("LineString", points if len(points) > 1 else None, {"kind": "line", **record})
    for target in record.get("detections", ()):
        point = None if target["latitude"] is None else [target["longitude"], target["latitude"]]
        yield _feature("Point", point, {"kind": "target", "path": record["path"], **target})


def _feature(shape: str, coordinates: list[Any] | None, properties: Record) -> Record:
    geometry = coordinates and {"type": shape, "coordinates": coordinates}
    columns = {name: each for name, each in properties.items() if isinstance(each, str | int | float | None)}
    return {"type": "Feature", "geometry": geometry, "properties": columns}
