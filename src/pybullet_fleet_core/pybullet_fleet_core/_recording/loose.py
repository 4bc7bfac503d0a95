"""What users can change without a command: the random stream, and the dicts that their code has declared."""

import base64
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._state.packing import from_plain, pack, to_plain, unpack
from .._state.state import State

_DRAW, _EDIT = "Simulation.random", "declared_state"


def _stream(state: State) -> dict[str, Any]:
    seeds: Any = state.random.bit_generator.seed_seq
    return {"stream": state.random.bit_generator.state, "children": seeds.n_children_spawned}


def _declared(state: State) -> dict[tuple[str, str], dict[str, Any]]:
    found = {("system", name): system.state for name, system in state.systems.items()}
    found |= {("service", name): service.kept for name, service in state.services.items()}
    return {key: kept for key, kept in found.items() if kept is not None}


def _fingerprint(kept: dict[str, Any]) -> bytes | None:
    """It is only compared, and never stored. Pickling is the quickest way through nested data."""
    try:
        return pickle.dumps(kept)
    except Exception:
        return None


class Watch:
    """Notices such changes since it was made."""

    def __init__(self, state: State) -> None:
        self._stream = _stream(state)
        self._prints = {key: _fingerprint(kept) for key, kept in _declared(state).items()}

    def changes(self, state: State) -> Iterator[tuple[str, dict[str, Any]]]:
        """For each, once, the name and the arguments of one of `COMMANDS` that makes it again."""
        if (stream := _stream(state)) != self._stream:
            self._stream = stream
            yield _DRAW, stream
        for (kind, name), kept in _declared(state).items():
            if (now := _fingerprint(kept)) is None or now != self._prints.get((kind, name)):
                self._prints[kind, name] = now
                content = base64.b64encode(pack(to_plain(kept, f"The state of the {kind} {name!r}"))).decode()
                yield _EDIT, {"kind": kind, "name": name, "base64": content}


def _draw(state: State, stream: dict[str, Any], children: int) -> None:
    seeds: Any = state.random.bit_generator.seed_seq
    state.random = np.random.Generator(
        np.random.PCG64(np.random.SeedSequence(seeds.entropy, n_children_spawned=children))
    )
    state.random.bit_generator.state = stream


def _edit(state: State, kind: str, name: str, **content: str) -> None:
    kept, values = _declared(state)[kind, name], from_plain(unpack(base64.b64decode(content["base64"])))
    kept.clear()
    kept.update(values)


COMMANDS: dict[str, Callable[..., None]] = {_DRAW: _draw, _EDIT: _edit}
