"""From a model folder, a file or text to the root element of its SDF or URDF."""

import importlib
import os
import re
from pathlib import Path

from ..errors import ModelError
from .catalog import MODEL_FILES
from .limits import MAX_XML_BYTES
from .markup import Document, Element, parse
from .reading import Reading
from .resources import is_dir, is_file
from .text import decode, quoted, read_bytes

NEWEST_SDF = (1, 11)
Version = tuple[int, int]


def sdf_version(root: Element) -> Version:
    """The version of an ``<sdf>`` element, on which the meaning of joint axes depends."""
    version = _version(root.word("version"))
    if version is None or not (1, 2) <= version < (2, 0):
        raise root.error(f"the version must be 1.2 or a later 1.x, got {quoted(root.get('version'))}.")
    if version > NEWEST_SDF:
        root.note(f"SDF {root.get('version')} is read as {NEWEST_SDF[0]}.{NEWEST_SDF[1]}")
    return version


def model_file(path: Path, reading: Reading) -> Path:
    """The SDF or URDF file that `path` stands for: itself, or the one that its folder or ``model.config`` names."""
    if is_dir(path):
        files = [path / name for name in MODEL_FILES if is_file(path / name)]
        if not files:
            raise ModelError(f"{path}: the folder has none of {', '.join(MODEL_FILES)}. Name the file to load.")
        path = files[0]
    if path.name != "model.config":
        return path
    config = _parse_file(path, reading)
    entries = [(_version(entry.get("version")) or (0, 0), entry) for entry in config.all("sdf")]
    if not entries:
        raise config.error("no <sdf> element names the model's file.")
    _, entry = max(entries, key=lambda pair: (pair[0] <= NEWEST_SDF, pair[0]))
    file = Path(os.path.normpath(path.parent / entry.word()))
    if not (reading.finder.allows(file) and is_file(file)):
        raise entry.error(f"the model's file {quoted(entry.text)} was not found.", problem="missing", uri=entry.text)
    return file


def open_file(path: Path, reading: Reading) -> Element:
    """The ``<sdf>`` or ``<robot>`` element of a file, with xacro expanded."""
    root = _parse_file(path, reading)
    if macro := (root if path.suffix.lower() == ".xacro" else _first_macro(root)):
        if not reading.finder.trusted:
            raise macro.error(
                "xacro can run code, so it is not expanded for a request. Expand it first.", problem="format"
            )
        root = parse(_expand_xacro(path, reading), Document(f"{path} (expanded)", path, reading.notes))
    return _checked(root)


def open_text(text: str, reading: Reading) -> Element:
    """The ``<sdf>`` or ``<robot>`` element of `text`."""
    root = parse(text, Document("model text", None, reading.notes))
    if macro := _first_macro(root):
        raise macro.error(
            "xacro can run code, so it is expanded in local files only. Expand it first.", problem="format"
        )
    return _checked(root)


def _version(text: str) -> Version | None:
    match = re.fullmatch(r"(\d{1,3})\.(\d{1,3})", text)
    return (int(match[1]), int(match[2])) if match else None


def _parse_file(path: Path, reading: Reading) -> Element:
    if not reading.finder.allows(path):
        raise ModelError(f"{path}: the file leads out of the resource paths.")
    return parse(decode(read_bytes(path, MAX_XML_BYTES), str(path)), Document(str(path), path, reading.notes))


def _checked(root: Element) -> Element:
    if root.tag not in ("sdf", "robot"):
        raise root.error("this is neither SDF, whose root is <sdf>, nor URDF, whose root is <robot>.", problem="format")
    return root


def _first_macro(root: Element) -> Element | None:
    """An element that means something else once xacro has run. Expanded files often keep the namespace."""
    declared = "xmlns:xacro" in root.attributes
    pending = [root]
    for element in pending:
        if element.tag.startswith("xacro:"):
            return element
        if declared and any("${" in value for value in (element.text, *element.attributes.values())):
            return element
        pending += element.children
    return None


def _expand_xacro(path: Path, reading: Reading) -> str:
    try:
        xacro = importlib.import_module("xacro")
    except ImportError:
        raise ModelError(f"{path}: this is xacro, which needs the xacro package: pip install xacro.") from None

    def find(package: str) -> str:
        folder = reading.finder.package(package, path)
        if folder is None:
            raise ModelError(f"the package {package!r} was not found. {reading.finder.searched(path)}")
        return str(folder)

    # xacro looks for $(find ...) in the ament index alone, and has no setting for that.
    substitutions = vars(importlib.import_module("xacro.substitution_args"))
    original, substitutions["_eval_find"] = substitutions.get("_eval_find"), find
    try:
        return str(xacro.process_file(str(path)).toxml())
    # A macro evaluates Python, so any exception can come out.
    except Exception as error:
        raise ModelError(f"{path}: xacro failed: {' '.join(str(error).split())}") from error
    finally:
        substitutions["_eval_find"] = original
