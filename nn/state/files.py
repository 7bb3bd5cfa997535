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
from nn.blocks import Dropout, Embedding, Sequential, Standardize
from nn.inputs.settings import whole
from nn.layers import MLP, Layer, Neuron
from nn.module import Module
from nn.parameters.contents import Parts, Place, elements
from nn.parameters.starting import count_parameters
from nn.parameters.weights import fill, slots
from nn.state.entries import entries, restorer
from nn.state.places import places

FORMAT, VERSION = "hanagrad-model", 3


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the model to `path`. If anything goes wrong, a file already there stays as it was."""
    if not isinstance(model, Module):
        raise TypeError(f"save(model, path) needs a Module, got {type(model).__name__}")
    _write_atomically(Path(path).resolve(), json.dumps(document_of(model)) + "\n")


def document_of(model: Module) -> dict[str, Any]:
    """What the model's file holds."""
    state, parameters = model.state_dict(), model.parameters()
    for name, array in state.items():
        if not np.isfinite(array).all():
            raise ValueError(f"cannot save the model: {name} holds inf or nan")
    architecture = _describe(model)
    if architecture and _count(architecture, only_parameters=True) != len(parameters):
        architecture = None  # Weights are shared or added, which a rebuilt model would not have.
    return {
        "format": FORMAT,
        "version": VERSION,
        "architecture": architecture,
        "labels": [str(parameter.label) for parameter in parameters],
        "weights": {name: array.tolist() for name, array in state.items()},
        "buffers": entries(held := places(model)),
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
    if document.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has format version {document.get('version')!r}, and this release reads "
            f"up to version {VERSION}: a newer file needs a newer hanagrad"
        )
    try:
        return _restore(document, into)
    except KeyError as error:
        raise ValueError(f"cannot load {path}: {error} is missing or unknown") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"cannot load {path}: {error}") from None


@collector_paused()
def _restore(document: dict[str, Any], into: Module | None) -> Module:
    architecture, weights = document["architecture"], document["weights"]
    if into is not None:
        if architecture and _describe(into) not in (None, architecture):
            raise ValueError(f"it holds another kind of model than {into}")
        return _fill(into, document)
    if architecture is None:
        raise ValueError(
            "it holds the weights of a custom model; build that model, then call "
            "load(path, into=model)"
        )
    claimed = _count(architecture)
    held = sum(np.array(numbers, object).size for numbers in weights.values())
    if claimed != held:
        raise ValueError(f"its sizes call for {claimed:,} weights, but it holds {held:,}")
    model = _fill(_build(architecture), document)
    parameters, labels = model.parameters(), document["labels"]
    if len(labels) != len(parameters):
        raise ValueError(f"it has {len(labels)} labels for {len(parameters)} parameters")
    for parameter, label in zip(parameters, labels):
        parameter.label = str(label)
    return model


def _fill(model: Module, document: dict[str, Any]) -> Module:
    """Take all that the file holds, or raise and take nothing."""
    if document["version"] == 1:
        fill(slots(model, _contents_in_version_1), document["weights"])
        return model
    restore_buffers = restorer(model, document["buffers"], document["version"])
    columns = {path: (x and list(x), y and list(y)) for path, (x, y) in document["columns"].items()}
    model.load_state_dict(document["weights"])
    restore_buffers()
    for place in _modules(places(model)):
        names = columns.get(place.path, (None, None))
        for attribute, listed in zip(["input_names", "output_names"], names):
            if getattr(place.item, attribute) != listed:
                object.__setattr__(place.item, attribute, listed)
    return model


def _contents_in_version_1(item: object) -> Parts:
    """Version 1 holds only what is in a module's attributes, lists, tuples, dicts and arrays."""
    if isinstance(item, Module):
        return vars(item)
    return {} if isinstance(item, deque) else elements(item)


def _modules(held: list[Place]) -> list[Place]:
    return [place for place in held if isinstance(place.item, Module)]


def _describe(model: Any) -> dict[str, Any] | None:
    """What `_build` needs to make the model again, or None if that would take the user's code."""
    kind = type(model)
    if kind is Standardize:
        return {"type": "Standardize", "n_in": len(model.mean)}
    if kind is Embedding:
        return {"type": "Embedding", "n": len(model.weight), "width": model.weight.shape[1]}
    if kind is Dropout:
        return {"type": "Dropout"}
    if kind is Neuron and isinstance(model.activation, str):
        return {"type": "Neuron", "n_in": len(model.w), "activation": model.activation}
    if kind is Layer:
        first, *others = map(_describe, model.neurons)
        if first and all(other == first for other in others):
            n_out = len(model.neurons)
            return first | {"type": "Layer", "n_out": n_out, "activation": model.activation}
    if kind in (MLP, Sequential):
        key = "layers" if kind is MLP else "modules"
        parts = [_describe(part) for part in getattr(model, key)]
        if all(parts) and len(set(getattr(model, key))) == len(parts):
            return {"type": kind.__name__, key: parts}
    return None


def _count(part: dict[str, Any], only_parameters: bool = False) -> int:
    if part["type"] in ("MLP", "Sequential"):
        parts = part["layers" if part["type"] == "MLP" else "modules"]
        return sum(_count(inner, only_parameters) for inner in parts)
    if part["type"] == "Dropout":
        return 0
    if part["type"] == "Embedding":
        return whole("n", part["n"]) * whole("width", part["width"])
    n_in = whole("n_in", part["n_in"])
    if part["type"] == "Standardize":
        return 0 if only_parameters else 2 * n_in
    return count_parameters([n_in, whole("n_out", part.get("n_out", 1))])


def _build(part: dict[str, Any]) -> Any:
    match part["type"]:
        case "Standardize":
            return Standardize(np.zeros((1, part["n_in"])))
        case "Embedding":
            return Embedding(part["n"], part["width"], seed=0)
        case "Dropout":
            return Dropout()  # Its p is among the buffers.
        case "Neuron":
            return Neuron(part["n_in"], part["activation"], seed=0)
        case "Layer":
            return Layer(part["n_in"], part["n_out"], part["activation"], seed=0)
        case "MLP":
            return MLP.from_layers(map(_build, part["layers"]))
        case "Sequential":
            return Sequential(*map(_build, part["modules"]))
    raise KeyError(part["type"])


def _write_atomically(path: Path, text: str) -> None:
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "cannot save over what is not a regular file", str(path))
    # The superuser has access to everything, so look at the file's own mode too.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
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
