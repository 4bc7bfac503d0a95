"""Making valid ROS names of the names in a simulation, which can be any text."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

BASE_LINK = "base_link"
ODOM = "odom"
# A robot of this name would have the fleet's own action as its endpoint.
RESERVED = ("fleet",)

# Well below the 255 characters of a topic, which also holds the node's namespace and an action's suffixes.
_LONGEST = 100
_VALID = re.compile(rf"(?!.*__)[A-Za-z][A-Za-z0-9_]{{0,{_LONGEST - 1}}}")


def ros_names(names: Iterable[str], taken: Iterable[str], prefix: str) -> dict[str, str]:
    """For each name a distinct token that is valid in topics and frame ids, and is not `taken`.

    A name that will do as it is stays. `prefix` goes before one that does not start with a letter.
    """
    names, used = list(names), set(taken)
    tokens = {name: name for name in names if name not in used and _VALID.fullmatch(name)}
    used.update(tokens)
    numbers: dict[str, int] = {}
    for name in names:
        if name not in tokens:
            token = stem = _stem(name, prefix)
            while token in used:
                numbers[stem] = numbers.get(stem, 1) + 1
                token = f"{stem}_{numbers[stem]}"
            tokens[name] = token
            used.add(token)
    return tokens


def robot_names(names: Sequence[str], known: Mapping[str, str]) -> dict[str, str]:
    """The token of each robot, in order. One that is `known` keeps its token, whoever has come or gone."""
    tokens = {name: known[name] for name in names if name in known}
    tokens |= ros_names([name for name in names if name not in known], [*RESERVED, *tokens.values()], "robot")
    return {name: tokens[name] for name in names}


def _stem(name: str, prefix: str) -> str:
    unaccented = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    words = re.findall(r"[A-Za-z0-9]+", unaccented)
    if not words or words[0][0].isdigit():
        words.insert(0, prefix)
    return "_".join(words)[:_LONGEST].rstrip("_")
