"""The saved-model format: an `.npz` of plain arrays with a JSON header. See docs/formats.md."""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass
from tokenize import TokenError
from typing import Any

import numpy as np

from tne_numba import __version__
from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts
from tne_numba.graph.order import chunks
from tne_numba.graph.reading import Reading
from tne_numba.io.atomic import replacing
from tne_numba.io.disk_array import DiskArray

FORMAT, VERSION = "tne-numba model", 2
Shape = tuple[int | None, ...]


def write_model(
    path: str | os.PathLike[str], model: str, params: dict[str, Any], state: dict[str, Any]
) -> None:
    """Write `state`, whose values are numeric arrays, `Events` or JSON values, atomically."""
    flat: dict[str, Any] = {}
    for name, value in state.items():
        flat |= _flatten(name, value) if isinstance(value, Events) else {name: value}
    arrays: dict[str, Any] = {
        k: v for k, v in flat.items() if isinstance(v, np.ndarray | DiskArray)
    }
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "model": model,
        "params": params,
        "values": {name: value for name, value in flat.items() if name not in arrays},
    }
    arrays["header"] = _json_bytes(header)
    arrays["sha256"] = _digest(arrays)
    with replacing(path) as file:
        np.savez(file, **arrays)


def read_model(path: str | os.PathLike[str]) -> Saved:
    """Open a model file, checking its format, version and checksum."""
    name = os.fspath(path)
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = {key: np.asarray(archive[key]) for key in archive.files}
            header = json.loads(arrays["header"].tobytes())
            ours, version = header["format"] == FORMAT, int(header["version"])
        except (
            *(KeyError, TypeError, ValueError, OverflowError, SyntaxError, TokenError),
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
        ):
            ours = False
    if not ours:
        raise InputError(f"{name} is not a tne-numba model, or it is damaged or cut off")
    if version > VERSION:
        raise InputError(
            f"{name} has model format {version}, newer than this tne-numba's {VERSION}: "
            "upgrade tne-numba"
        )
    if arrays.pop("sha256", np.empty(0)).tobytes() != _digest(arrays).tobytes():
        raise InputError(f"{name} was changed after it was saved: its checksum does not match")
    model, params, values = (header.get(key) for key in ("model", "params", "values"))
    if not (isinstance(model, str) and isinstance(params, dict) and isinstance(values, dict)):
        raise InputError(f"{name} is not a valid model: its header is incomplete")
    return Saved(model, params, {**values, **arrays}, version)


@dataclass(frozen=True)
class Saved:
    """A model file's contents. Nothing comes out but through a check of its type and range."""

    model: str
    params: dict[str, Any]
    _items: dict[str, Any]
    version: int = VERSION

    def __contains__(self, name: str) -> bool:
        return self._items.get(name) is not None

    def require(self, holds: Any, name: str) -> None:
        """Refuse the file unless a model's own check of the item `name` holds."""
        if not holds:
            raise InputError(f"its {name!r} is missing or out of range")

    def value(self, name: str, kind: Any) -> Any:
        """A JSON value of type `kind`; finite, if a float."""
        value = self._items.get(name)
        self.require(isinstance(value, kind), name)
        self.require(not isinstance(value, float) or np.isfinite(value), name)
        return value

    def array(self, name: str, dtype: Any, shape: Shape) -> np.ndarray:
        """A finite array of that dtype and shape; None in `shape` allows any length."""
        array = self.value(name, np.ndarray)
        self.require(array.dtype == dtype and array.ndim == len(shape), name)
        self.require(all(w in (None, n) for w, n in zip(shape, array.shape, strict=True)), name)
        self.require(array.dtype.kind != "f" or np.isfinite(array).all(), name)
        return np.require(array, requirements=["C", "W"])

    def rows(self, name: str, below: int, shape: Shape = (None,)) -> np.ndarray:
        """An int32 array of indices in [0, below)."""
        rows = self.array(name, np.int32, shape)
        self.require(rows.size == 0 or (rows.min() >= 0 and rows.max() < below), name)
        return rows

    def times(self, name: str, shape: Shape = (None,)) -> np.ndarray:
        """An array of int64 or float64 times."""
        whole = self.value(name, np.ndarray).dtype == np.int64
        return self.array(name, np.int64 if whole else np.float64, shape)

    def events(self, name: str) -> Events:
        """`Events`, with distinct ids, rows in range and times in order."""
        nodes = self._ids(f"{name}.nodes")
        time = self.times(f"{name}.time")
        self.require(len(time) and (time[1:] >= time[:-1]).all(), f"{name}.time")
        weight = is_target = None
        if f"{name}.weight" in self:
            weight = self.array(f"{name}.weight", np.float32, time.shape)
            self.require((weight > 0).all(), f"{name}.weight")
        if f"{name}.is_target" in self:
            is_target = self.array(f"{name}.is_target", np.bool_, nodes.shape)
        clock = Clock(
            self.value(f"{name}.unit", str | None),
            self.value(f"{name}.dated", bool),
            self.value(f"{name}.zone", str | None),
            self.value(f"{name}.steps", int | None),
        )
        source = self.rows(f"{name}.source", len(nodes), time.shape)
        target = self.rows(f"{name}.target", len(nodes), time.shape)
        directed = self.value(f"{name}.directed", bool)
        names = self.value(f"{name}.values", list | None) or []
        self.require(all(isinstance(key, str) for key in names), f"{name}.values")
        values = {key: self.value(f"{name}.values.{i}", np.ndarray) for i, key in enumerate(names)}
        self.require(all(v.dtype == np.float32 for v in values.values()), f"{name}.values")
        reading = self._reading(f"{name}.reading")
        return Events(
            nodes, source, target, time, weight, directed, clock, is_target, (), values, reading
        )

    def _reading(self, name: str) -> Reading:
        """How the events were read. Format 1 does not say."""
        if name not in self:
            return Reading()
        saved, default = self.value(name, dict), asdict(Reading())
        self.require(saved.keys() == default.keys(), name)
        for key, value in default.items():
            self.require(isinstance(saved[key], str | None if value is None else type(value)), name)
        reading = Reading(**saved)
        self.require(all(type(p) is int and p >= 0 for p in reading.places.values()), name)
        self.require(all(isinstance(text, str) for text in reading.names.values()), name)
        return reading

    def _ids(self, name: str) -> np.ndarray:
        if self.value(name, np.ndarray).dtype == np.int64:
            ids = self.array(name, np.int64, (None,))
            self.require(len(np.unique(ids)) == len(ids), name)
            return ids
        listed = json.loads(self.array(name, np.uint8, (None,)).tobytes())
        self.require(isinstance(listed, list), name)
        ids = id_array([_tuples(item) for item in listed])
        self.require(len(set(id_texts(ids))) == len(ids), name)
        return ids


def _flatten(name: str, events: Events) -> dict[str, Any]:
    nodes = events.nodes if events.nodes.dtype == np.int64 else _json_bytes(events.nodes.tolist())
    fields = ("source", "target", "time", "weight", "directed", "is_target")
    items = {"nodes": nodes, **{key: getattr(events, key) for key in fields}}
    items |= {"values": list(events.values), "reading": asdict(events.reading)}
    items |= {f"values.{i}": column for i, column in enumerate(events.values.values())}
    return {f"{name}.{key}": value for key, value in (items | asdict(events.clock)).items()}


def _tuples(item: Any) -> Any:
    return tuple(map(_tuples, item)) if isinstance(item, list) else item


def _plain(value: Any) -> Any:
    if isinstance(value, np.number | np.bool_):
        return value.item()
    raise InputError(f"{value!r:.80} cannot be saved: use text or numbers")


def _json_bytes(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value, default=_plain).encode(), dtype=np.uint8)


def _digest(arrays: dict[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        flat = np.ascontiguousarray(array).reshape(-1)
        for chunk in chunks(len(flat)):
            digest.update(flat[chunk].view(np.uint8).data)
    return np.frombuffer(digest.digest(), dtype=np.uint8)
