"""The snapshot format, and the state hash.

A snapshot is an 8-byte magic, a little-endian uint32 format version, a `packing` document, and the SHA-256 of all
that comes before it.
"""

import dataclasses
import hashlib
import struct
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import SnapshotError
from .consistency import check_consistency
from .migrations import migrate
from .model_store import decode_model, digest_of, encode_model
from .packing import from_plain, pack, to_plain, unpack
from .records import ActionStatus, Move, Settings, UserSystem
from .site import SiteState
from .state import State
from .table import COLUMNS, Column
from .typed import decode, encode

FORMAT_VERSION = 2
_MAGIC = b"FLEETSIM"
_HEAD = struct.Struct("<8sI")
_CHECKSUM_SIZE = 32
_PLAIN_FIELDS = ("tick", "names", "vacant", "missing_models", "next_action_id", "collision_count")
_RAGGED_FIELDS = ("waypoints", "joints")


def _document(state: State) -> dict[str, Any]:
    """All of the state but the models' content. Users' names are values, never keys, so none can pass for a tag."""
    rows = state.count
    # The seed sequence is what `Generator.spawn` draws its children from.
    seeds: Any = state.random.bit_generator.seed_seq
    return {
        **{name: getattr(state, name) for name in _PLAIN_FIELDS},
        **{name: [getattr(state, name).count[:rows], getattr(state, name).packed()] for name in _RAGGED_FIELDS},
        "settings": dataclasses.asdict(state.settings),
        "random": [seeds.entropy, seeds.n_children_spawned, state.random.bit_generator.state],
        "name_counters": list(state.name_counters.items()),
        "models": [[key, digest_of(model)] for key, model in state.models.items()],
        "table": {name: getattr(state.table, name)[:rows] for name in COLUMNS},
        "site": encode(SiteState, state.site),
        "contacts": [state.contacts, state.gathered],
        "moves": [
            [move.id, row, move.status.value, *move.request]
            for row in sorted(state.queues)
            for move in state.queues[row]
        ],
        "components": [
            [name, column.new(1), state.components[name][:rows]] for name, column in state.component_types.items()
        ],
        "systems": [
            [name, system.kind, system.rows, to_plain(system.state, f"The state of {system.kind} {name!r}")]
            for name, system in state.systems.items()
        ],
    }


def state_hash(state: State) -> str:
    return hashlib.sha256(pack(_document(state))).hexdigest()


def write_snapshot(state: State, backend: str) -> bytes:
    for name, system in state.systems.items():
        if system.state is None:
            raise SnapshotError(
                f"The {system.kind} {name!r} has not declared its state, so a snapshot could not continue exactly. "
                "Add it with state={...}, or with state={} if it keeps nothing between steps."
            )
    models = [encode_model(model) for model in state.models.values()]
    data = _HEAD.pack(_MAGIC, FORMAT_VERSION) + pack({"backend": backend, "state": _document(state), "models": models})
    return data + hashlib.sha256(data).digest()


def read_snapshot(data: bytes) -> tuple[State, str]:
    """The state in a snapshot, and the name of the backend that it was taken on."""
    if not data.startswith(_MAGIC):
        raise SnapshotError("This is not a snapshot: it does not begin with the bytes FLEETSIM.")
    if len(data) < _HEAD.size + _CHECKSUM_SIZE:
        raise SnapshotError(f"The snapshot is truncated: it has only {len(data)} bytes.")
    version = _HEAD.unpack_from(data)[1]
    if not 1 <= version <= FORMAT_VERSION:
        raise SnapshotError(
            f"The snapshot has format version {version}, and this release reads versions up to {FORMAT_VERSION}. "
            "It is from a newer release, or damaged."
        )
    if hashlib.sha256(data[:-_CHECKSUM_SIZE]).digest() != data[-_CHECKSUM_SIZE:]:
        raise SnapshotError("The snapshot's checksum does not match: it was truncated or altered.")
    try:
        content = unpack(data[_HEAD.size : -_CHECKSUM_SIZE])
        state = _state(migrate(content["state"], version), content["models"])
        check_consistency(state)
        return state, str(content["backend"])
    except Exception as error:
        # The checksum held, so another program wrote this, and its faults can take any form.
        raise SnapshotError(f"The snapshot's content is not valid: {type(error).__name__}: {error}") from error


def _fill(target: NDArray[Any], saved: NDArray[Any], rows: int, name: str) -> None:
    if saved.dtype != target.dtype or saved.shape != (rows, *target.shape[1:]):
        raise ValueError(f"{name} has type {saved.dtype} and shape {saved.shape}")
    target[:rows] = saved


def _state(saved: dict[str, Any], models: list[bytes]) -> State:
    seed, children, stream = saved["random"]
    state = State(Settings(**saved["settings"]), np.random.SeedSequence(int(seed), n_children_spawned=children))
    state.random.bit_generator.state = stream
    for name in _PLAIN_FIELDS:
        setattr(state, name, saved[name])
    state.name_counters = dict(saved["name_counters"])
    state.models = {key: decode_model(data) for (key, _), data in zip(saved["models"], models, strict=True)}
    state.contacts, state.gathered = saved["contacts"]
    state.site = decode(SiteState, saved["site"])

    rows = state.count
    for name, default, _ in saved["components"]:
        column = state.component_types[name] = Column(default.dtype.str, default.shape[1:], default[0])
        state.components[name] = column.new(0)
    state.reserve(rows)
    for name, _, values in saved["components"]:
        _fill(state.components[name], values, rows, name)
    for name in COLUMNS:
        _fill(getattr(state.table, name), saved["table"][name], rows, name)
    for name in _RAGGED_FIELDS:
        counts, items = saved[name]
        if counts.min(initial=0) < 0 or counts.max(initial=0) > len(items) or counts.sum() != len(items):
            raise ValueError(f"the counts of {name} do not add up")
        getattr(state, name).assign(np.arange(rows), counts, items)

    for action_id, row, status, path, *options in saved["moves"]:
        move = Move([(x, y, z) for x, y, z in path], *options)
        move.id, move.row, move.status = action_id, row, ActionStatus(status)
        state.queues.setdefault(row, []).append(move)
    for name, kind, robots, kept in saved["systems"]:
        state.systems[name] = UserSystem(kind, from_plain(kept), robots)

    state.rows = {name: row for row, name in enumerate(state.names) if name}
    state.starting = {row for row, queue in state.queues.items() if queue[0].status is ActionStatus.PENDING}
    state.model_keys = {digest_of(model): key for key, model in state.models.items()}
    state.model_users = Counter(key for key in state.table.model[:rows].tolist() if key >= 0)
    return state
