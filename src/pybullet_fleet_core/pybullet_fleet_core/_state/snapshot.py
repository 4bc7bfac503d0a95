"""A snapshot's content, which is one `packing` document in an `envelope`, and the state hash."""

import dataclasses
import gc
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import GenericAlias
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import RecordingError, SnapshotError
from .actions import ActionRecord, ActionStatus, Charge, GoTo, Move, Outcome, Wait
from .columns import read_column
from .consistency import check_consistency
from .envelope import checksum, opened, sealed
from .handling import HANDLING_ACTIONS, HandlingState
from .lidars import restore_lidars, saved_lidars
from .migrations import migrate
from .model_store import decode_model, digest_of, encode_model
from .packing import from_plain, pieces, to_plain, unpack
from .parts import Part, find_part
from .physics import PhysicsState
from .records import Settings, UserSystem
from .site import SiteState
from .state import State
from .table import COLUMNS, Column
from .traffic import TrafficState, network_of, packed_roadmaps
from .typed import decode, encode_bulk

_PLAIN_FIELDS = ("tick", "names", "vacant", "missing_models", "next_action_id", "collision_count")
_RAGGED_FIELDS = ("waypoints", "joints")
_RECORDS: tuple[type[ActionRecord], ...] = (Move, GoTo, Wait, Charge, *HANDLING_ACTIONS)
_ACTION_LISTS = {record.kind: GenericAlias(list, record) for record in _RECORDS}
_OUTCOMES = dict[str, list[Outcome]]


def _saved_actions(state: State) -> dict[str, Any]:
    """The kinds are in the order of the rows and their queues, and so are the records of each kind."""
    actions = [action for row in sorted(state.queues) for action in state.queues[row]]
    by_kind: dict[str, list[ActionRecord]] = {}
    for action in actions:
        by_kind.setdefault(action.kind, []).append(action)
    records = {kind: encode_bulk(_ACTION_LISTS[kind], each) for kind, each in by_kind.items()}
    return {"kinds": [action.kind for action in actions], "records": records}


def _actions(saved: dict[str, Any]) -> list[ActionRecord]:
    records = {kind: decode(_ACTION_LISTS[kind], each) for kind, each in saved["records"].items()}
    if Counter(saved["kinds"]) != Counter({kind: len(each) for kind, each in records.items()}):
        raise ValueError("the kinds of its actions do not match their records")
    rest = {kind: iter(each) for kind, each in records.items()}
    return [next(rest[kind]) for kind in saved["kinds"]]


def _document(state: State, parts: dict[str, Part], *, strict: bool) -> dict[str, Any]:
    """All of the state but what goes into `parts`. Users' names are values, never keys, so none can pass for a tag."""

    def named(part: Part) -> str:
        parts[part.digest] = part
        return part.digest

    def service(saved: Any) -> tuple[Any, dict[str, str]]:
        own = {key: named(item) for key, item in saved.items() if isinstance(item, Part)} if type(saved) is dict else {}
        return {key: item for key, item in saved.items() if key not in own} if own else saved, own

    rows = state.count
    # The seed sequence is what `Generator.spawn` draws its children from.
    seeds: Any = state.random.bit_generator.seed_seq
    return {
        **{name: getattr(state, name) for name in _PLAIN_FIELDS},
        **{name: [getattr(state, name).count[:rows], getattr(state, name).packed()] for name in _RAGGED_FIELDS},
        "settings": dataclasses.asdict(state.settings),
        "random": [seeds.entropy, seeds.n_children_spawned, state.random.bit_generator.state],
        "name_counters": list(state.name_counters.items()),
        "models": [[key, named(encode_model(model))] for key, model in state.models.items()],
        "table": {name: getattr(state.table, name)[:rows] for name in COLUMNS},
        "site": encode_bulk(SiteState, state.site),
        "contacts": [state.contacts, state.gathered],
        "handling": encode_bulk(HandlingState, state.handling),
        "traffic": encode_bulk(TrafficState, state.traffic),
        "physics": encode_bulk(PhysicsState, state.physics),
        **saved_lidars(state),
        "roadmaps": list(map(named, packed_roadmaps(state.traffic.network))),
        "actions": _saved_actions(state),
        "services": [[name, *service(each.save(strict=strict))] for name, each in state.services.items()],
        "outcomes": encode_bulk(_OUTCOMES, dict(sorted(state.outcomes.items()))),
        "components": [
            [name, column.new(1), state.components[name][:rows]] for name, column in state.component_types.items()
        ],
        "systems": [
            [name, system.kind, system.rows, to_plain(system.state, f"The state of {system.kind} {name!r}")]
            for name, system in state.systems.items()
        ],
    }


def state_hash(state: State) -> str:
    return checksum(pieces(_document(state, {}, strict=False))).hex()


def write_snapshot(state: State, backend: str, *, store: dict[str, bytes] | None = None) -> bytes:
    """With `store`, the parts that never change are put there by their SHA-256, and left out of the bytes."""
    for name, system in state.systems.items():
        if system.state is None:
            raise SnapshotError(
                f"The {system.kind} {name!r} has not declared its state, so a snapshot could not continue exactly. "
                "Add it with state={...}, or with state={} if it keeps nothing between steps."
            )
    parts: dict[str, Part] = {}
    held: dict[str, bytes] = {}
    content = {"backend": backend, "state": _document(state, parts, strict=True), "parts": held}
    (held if store is None else store).update((digest, part.data) for digest, part in parts.items())
    return sealed(pieces(content))


class Snapshot(NamedTuple):
    state: State
    backend: str
    """The one that it was taken on."""
    services: dict[str, Any]
    """What each saved. They are not in `state` yet, since they may need the user's code."""


@contextmanager
def collector_paused() -> Iterator[None]:
    """Thousands of new records would set off the garbage collector again and again, and none of them is garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@collector_paused()
def read_snapshot(data: bytes, fetch: Callable[[str], bytes] | None = None) -> Snapshot:
    """`fetch` gives the parts that went into a `store`. It is asked only for those that this process lacks."""
    with opened(data) as (version, body):
        try:
            content = unpack(body)
            migrate(content, version)
            part = partial(find_part, held=content["parts"], fetch=fetch)
            state = _state(content["state"], part)
            check_consistency(state)
            services = {
                name: {**saved, **{key: part(digest) for key, digest in own.items()}} if own else saved
                for name, saved, own in content["state"]["services"]
            }
            return Snapshot(state, str(content["backend"]), services)
        except (SnapshotError, RecordingError):
            raise
        except Exception as error:
            # If the checksum holds, another program wrote this, and its faults can take any form.
            raise SnapshotError(f"The snapshot's content is not valid: {type(error).__name__}: {error}") from error


def _checked(column: Column, saved: NDArray[Any], rows: int, name: str) -> NDArray[Any]:
    if saved.dtype != column.dtype or saved.shape != (rows, *column.shape):
        raise ValueError(f"{name} has type {saved.dtype} and shape {saved.shape}")
    return saved


def _state(saved: dict[str, Any], part: Callable[[str], Part]) -> State:
    seed, children, stream = saved["random"]
    state = State(Settings(**saved["settings"]), np.random.SeedSequence(int(seed), n_children_spawned=children))
    state.random.bit_generator.state = stream
    for name in _PLAIN_FIELDS:
        setattr(state, name, saved[name])
    state.name_counters = dict(saved["name_counters"])
    state.models = {key: decode_model(part(digest)) for key, digest in saved["models"]}
    state.contacts, state.gathered = saved["contacts"]
    state.site = decode(SiteState, saved["site"])
    state.handling = decode(HandlingState, saved["handling"])
    state.traffic = decode(TrafficState, saved["traffic"])
    state.traffic.use(network_of(list(map(part, saved["roadmaps"]))))
    state.physics = decode(PhysicsState, saved["physics"])
    state.outcomes = decode(_OUTCOMES, saved["outcomes"])

    rows = state.count
    for name, default, values in saved["components"]:
        column = state.component_types[name] = Column(default.dtype.str, default.shape[1:], default[0])
        state.components[name] = _checked(column, values, rows, name)
    for name, column in COLUMNS.items():
        setattr(state.table, name, _checked(column, saved["table"][name], rows, name))
    for name in _RAGGED_FIELDS:
        counts, items = saved[name]
        if counts.min(initial=0) < 0 or counts.max(initial=0) > len(items) or counts.sum() != len(items):
            raise ValueError(f"the counts of {name} do not add up")
        getattr(state, name).grow(rows)
        getattr(state, name).assign(np.arange(rows), counts, items)
    restore_lidars(state, saved)

    for action in _actions(saved["actions"]):
        state.queues.setdefault(action.row, []).append(action)
        if action.due >= 0:
            state.alarms.setdefault(action.due, set()).add(action.row)
        if action.awaits_joints:
            state.posing.add(action.row)
    for name, kind, robots, kept in saved["systems"]:
        state.systems[name] = UserSystem(kind, from_plain(kept), robots)

    state.rows = dict(zip(state.names, read_column(int, np.arange(rows), rows), strict=True))
    state.rows.pop("", None)
    pending = ActionStatus.PENDING
    state.starting = {row for row, queue in state.queues.items() if queue[0].status is pending}
    state.model_keys = {digest_of(model): key for key, model in state.models.items()}
    keys, users = np.unique(state.table.model[state.table.model >= 0], return_counts=True)
    state.model_users = Counter(dict(zip(keys.tolist(), users.tolist(), strict=True)))
    return state
