"""Saving and loading models as JSON. docs/saving.md describes the format."""

import errno
import json
import os
import shutil
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from autograd.graphs.collector import collector_paused
from nn.module import Module
from nn.parameters.contents import Parts, Place, elements
from nn.parameters.weights import fill, slots
from nn.state.architecture import build, count_weights, describe
from nn.state.entries import entries, replacements
from nn.state.places import places, put

FORMAT = "hanagrad-model"
VERSION = 3

Document = dict[str, Any]
"""What a model's file holds."""


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the model to `path`. If anything goes wrong, a file already there stays as it was."""
    if not isinstance(model, Module):
        raise TypeError(f"save(model, path) needs a Module, got {type(model).__name__}")
    _write_atomically(Path(path).resolve(), json.dumps(document_of(model)) + "\n")


def document_of(model: Module) -> Document:
    state = model.state_dict()
    parameters = model.parameters()
    for name, array in state.items():
        if not np.isfinite(array).all():
            raise ValueError(f"cannot save the model: {name} holds inf or nan")
    architecture = describe(model)
    if architecture and count_weights(architecture, only_parameters=True) != len(parameters):
        architecture = None  # Weights are shared or added, which a rebuilt model would not have.
    held = places(model)
    return {
        "format": FORMAT,
        "version": VERSION,
        "architecture": architecture,
        "labels": [str(parameter.label) for parameter in parameters],
        "weights": {name: array.tolist() for name, array in state.items()},
        "buffers": entries(held),
        "columns": {
            place.path: [place.item.input_names, place.item.output_names]
            for place in _modules(held)
            if place.item.input_names or place.item.output_names
        },
    }


def load(path: str | os.PathLike[str], into: Module | None = None) -> Any:
    """The model saved at `path`. A Module of your own needs an instance to load `into`."""
    if not isinstance(into, Module | None):
        raise TypeError(f"into must be an instance of a Module, such as Net(), got {into!r}")
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is truncated or not a model: invalid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a hanagrad model: its format is not {FORMAT!r}")
    version = document.get("version")
    if version not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has format version {version!r}, and this release reads "
            f"up to version {VERSION}: a newer file needs a newer hanagrad"
        )
    try:
        return _restore(document, into)
    except KeyError as error:
        raise ValueError(f"cannot load {path}: {error} is missing or unknown") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"cannot load {path}: {error}") from None


@collector_paused()
def _restore(document: Document, into: Module | None) -> Module:
    """The document's model. It is built only if the file holds as many weights as it claims."""
    architecture = document["architecture"]
    weights = document["weights"]
    if into is not None:
        if architecture and describe(into) not in (None, architecture):
            raise ValueError(f"it holds another kind of model than {into}")
        return _fill(into, document)
    if architecture is None:
        raise ValueError(
            "it holds the weights of a custom model; build that model, then call "
            "load(path, into=model)"
        )
    claimed = count_weights(architecture)
    held = sum(np.array(numbers, object).size for numbers in weights.values())
    if claimed != held:
        raise ValueError(f"its sizes call for {claimed:,} weights, but it holds {held:,}")
    model = _fill(build(architecture), document)
    parameters = model.parameters()
    labels = document["labels"]
    if len(labels) != len(parameters):
        raise ValueError(f"it has {len(labels)} labels for {len(parameters)} parameters")
    for parameter, label in zip(parameters, labels):
        parameter.label = str(label)
    return model


def _fill(model: Module, document: Document) -> Module:
    """Take all that the file holds, or raise and take nothing."""
    if document["version"] == 1:
        fill(slots(model, _contents_in_version_1), document["weights"])
        return model
    changes = replacements(model, document["buffers"], document["version"])
    columns = {
        path: {"input_names": inputs and list(inputs), "output_names": outputs and list(outputs)}
        for path, (inputs, outputs) in document["columns"].items()
    }
    model.load_state_dict(document["weights"])
    # Nothing can be refused from here on.
    for place, item in changes:
        put(place, item)
    for place in _modules(places(model)):
        for attribute in "input_names", "output_names":
            names = columns.get(place.path, {}).get(attribute)
            if getattr(place.item, attribute) != names:
                object.__setattr__(place.item, attribute, names)
    return model


def _contents_in_version_1(item: object) -> Parts:
    """Version 1 holds only what is in a module's attributes, lists, tuples, dicts and arrays."""
    if isinstance(item, Module):
        return vars(item)
    return {} if isinstance(item, deque) else elements(item)


def _modules(held: list[Place]) -> list[Place]:
    return [place for place in held if isinstance(place.item, Module)]


def _write_atomically(path: Path, text: str) -> None:
    """Write a draft beside `path`, and then move it into place."""
    if path.exists():
        if not path.is_file():
            raise OSError(errno.EINVAL, "cannot save over what is not a regular file", str(path))
        # The superuser has access to everything, so look at the file's own mode too.
        if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise PermissionError(errno.EACCES, "cannot save over a read-only file", str(path))
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
