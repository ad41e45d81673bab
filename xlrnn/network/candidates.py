"""The first recipe to try on a set of sequences, and the changes worth trying after it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.network.architecture import Architecture
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.recipe import CHECKS, Recipe
from xlrnn.network.sequences import Sequences

_FRAMES = 75  # longer sequences are read several steps at a time
_SMALL_TABLE = 500  # cases
_LARGE_VOCABULARY = 200
_RECURRENT = [name for name, cell in CELLS.items() if cell.recurrent]
_WIDEST_FRAME = 1000  # numbers
Fields = dict[str, Any]  # some of those of an Architecture or a Recipe


def with_updates(recipe: Recipe, updates: float) -> Recipe:
    return replace(recipe, updates=CHECKS * max(int(updates) // CHECKS, 1))


def first_recipe(sequences: Sequences, fixed: Fields) -> Recipe:
    """`fixed` holds the fields of Architecture that are not ours to choose."""
    cases, steps = len(sequences), int(np.median(sequences.lengths))
    if fixed.get("cell", "mlp") == "mlp" and sequences.steps == 1 and not sequences.vocabulary:
        return _perceptron(cases, fixed)
    classes, words = fixed["target"] == "class", sequences.vocabulary > _LARGE_VOCABULARY
    window, stride, curves = 1 if words or steps < 3 else 2, 1, False
    if not sequences.vocabulary and fixed.get("readout") != "every" and "window" not in fixed:
        stride = min(-(-steps // _FRAMES), 64)
        window = max(stride, min(max(window * stride, steps // 20), 128, _WIDEST_FRAME // sequences.inputs))
        curves = classes and steps >= 40
    readout = "mean+max" if words else "max" if classes else "last"
    chosen: Fields = {"cell": "gru", "hidden": 16 if words else 32, "readout": readout}
    chosen |= {"window": window, "stride": stride}
    batch_size = 16 if cases <= 1000 else 32 if cases <= 8000 else 64
    recipe = Recipe(
        Architecture(**chosen | fixed),
        updates=0,
        batch_size=batch_size,
        decay=min(2e-3, 0.4 / cases),
        noise=0.3 if words else 0.4 if classes and cases <= 1000 and not sequences.vocabulary else 0.1,
        warp=0.15 if curves else 0.0,
    )
    if not classes and not sequences.vocabulary and cases <= 1000:
        # Small weights keep the units nearly linear, so that predictions hold a little beyond the range seen.
        recipe = replace(recipe, rate=0.005, input_gain=0.1, decay=3 * recipe.decay)
    return with_updates(recipe, max(400, min(3 * cases, 1000), 25 * cases / batch_size))


def _perceptron(cases: int, fixed: Fields) -> Recipe:
    """Small weights keep it nearly linear, until the data shows that it should not be."""
    chosen: Fields = {"cell": "mlp", "hidden": 8 if cases <= _SMALL_TABLE else 32}
    batch_size = 32 if cases <= 8000 else 128
    recipe = Recipe(Architecture(**chosen | fixed), 0, batch_size, rate=0.01, decay=min(0.01, 1 / cases))
    recipe = replace(recipe, noise=0.3 if fixed["target"] == "class" else 0.0)
    return with_updates(recipe, max(1500, 60 * cases / batch_size))


def _changes(recipe: Recipe, text: bool) -> dict[str, list[Fields]]:
    """By topic, most telling first."""
    now = recipe.architecture
    if now.cell == "mlp" and now.window == 1 and not text:
        looser = {"noise": 0.0, "decay": recipe.decay / 10, "input_gain": 1.0}
        return {
            "hidden": [{"hidden": now.hidden * 2}, {"hidden": now.hidden * 4}],
            "restraint": [
                looser,
                looser | {"decay": recipe.decay / 100},
                {"noise": recipe.noise + 0.3},
                {"decay": recipe.decay * 10},
            ],
        }
    windows = {now.window + 1, now.window - 1} if text else {2 * now.window, max(now.window // 2, now.stride)}
    views: list[Fields] = [{"window": window} for window in sorted(windows)]
    if now.window > 1 and not text:
        views.append({"sharpen": 0.4})
    if now.stride > 1:  # quick vibrations are averaged away in a wide frame
        views.append({"window": max(now.window // 3, 2), "stride": max(now.stride // 3, 1)})
    return {
        "readout": [{"readout": name, "long_memory": name == "last"} for name in ("last", "max", "mean+max")],
        "restraint": [
            {"noise": 0.0, "decay": recipe.decay / 10, "rate": Recipe.rate, "input_gain": Recipe.input_gain},
            {"noise": recipe.noise + 0.25, "decay": recipe.decay * 2},
            {"noise": recipe.noise / 3} if text else {"warp": 0.0},
        ],
        "window": views,
        "cell": [
            {"cell": cell, "rate": min(recipe.rate, 0.01) if cell == "rnn" else recipe.rate} for cell in _RECURRENT
        ],
        "hidden": [{"hidden": now.hidden // 2}, {"hidden": now.hidden * 2}],
    }


TOPICS = ("readout", "restraint", "window", "cell", "hidden")


def variations(recipe: Recipe, topic: str, fixed: Fields, text: bool) -> Iterator[Recipe]:
    for change in _changes(recipe, text).get(topic, []):
        shape = {name: change.pop(name) for name in list(change) if hasattr(recipe.architecture, name)}
        if not shape.keys() & fixed.keys():
            with suppress(BadInput):  # past a limit of size
                yield replace(recipe, architecture=replace(recipe.architecture, **shape), **change)
