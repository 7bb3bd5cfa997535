"""The entry point for gradient descent: many steps, each a batch and an update."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from llvmlite import ir

from autograd import special, table
from autograd.compiler.kernel import builder
from autograd.compiler.kernel.builder import (
    INTEGER,
    POINTER,
    Index,
    Variable,
    Whole,
    loop,
    smaller,
    when,
)  # fmt: skip
from autograd.compiler.kernel.frames import Frame, Parts
from autograd.compiler.kernel.lanes import Lanes
from autograd.compiler.kernel.pointers import Floats, Wholes
from autograd.compiler.kernel.team import Team
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import FAILED, Memory
from autograd.symbols.recording import Recording

STEPS, RATE, NORM = range(3)  # The first settings


@dataclass(frozen=True)
class Recipe:
    """What the code depends on, besides the plan."""

    columns: tuple[int, ...]
    """Of X, of y, and of the keys."""
    batch_size: int
    validates: bool
    wants_norm: bool
    rule: Recording
    """From a weight, its gradient, its state and the settings to its new weight and state."""


def write(module: ir.Module, memory: Memory, recipe: Recipe) -> None:
    """run takes the steps from `first` up to `last`, and gives the first that was not finite."""
    team, kinds = Team(module, memory), [POINTER] * 13 + [INTEGER] * 5
    with builder.function(module, "run", kinds, memory.plan.is_tiny) as (address, *given):
        X, y, held_X, held_y, held_keys, keys, rates, losses, validation, kept = map(
            Floats, given[:10]
        )
        orders, in_order = map(Wholes, given[10:12])
        rows, held_rows, kept_columns, first, last = map(Index, given[12:])
        parts, size = Parts(memory, address), recipe.batch_size
        loss_sum = partial(_loss_sum, team, parts, recipe)

        steps_per_epoch = (rows + (size - 1)) // size
        epoch = Variable(first // steps_per_epoch)
        visited = Variable((first - epoch.value * steps_per_epoch) * size)
        for step in loop(last, start=first):
            count, start = (
                smaller(rows - visited.value, size) if size > 1 else 1,
                epoch.value * rows,
            )
            loss = loss_sum(X, y, keys + start, orders + start + visited.value, count, learns=True)
            parts.settings[STEPS] += 1
            parts.settings[RATE] = rates[epoch.value]
            if recipe.wants_norm:
                parts.settings[NORM] = _norm(parts)
            team.share(partial(_update, recipe), parts)
            for copy, weight in parts.copies():
                parts.weights[copy] = parts.weights[weight]
            losses[step] = loss
            with when(parts.board[FAILED] > 0):
                builder.ret(step)
            with when((0 * loss).any()):
                builder.ret(step)

            visited.value += count
            with when(visited.value.equals(rows)):
                if recipe.validates:
                    loss = loss_sum(held_X, held_y, held_keys, in_order, held_rows, learns=False)
                    validation[epoch.value] = loss / Lanes.of(held_rows)
                    with when((loss != loss).any()):
                        builder.ret(step)
                for j in loop(kept_columns):
                    kept[epoch.value * kept_columns + j] = parts.weights[j]
                epoch.value, visited.value = epoch.value + 1, Index(INTEGER(0))
        builder.ret(last)
    if memory.threads > 1:
        team.write_helper()


def _loss_sum(team: Team, parts: Parts, recipe: Recipe, *given: Any, learns: bool) -> Lanes:
    team.share(partial(_propagate, recipe, learns), parts, *given)
    return table.total(*[parts.losses[i * WIDTH] for i in range(team.size)])


def _propagate(recipe: Recipe, learns: bool, parts: Parts, *given: Any) -> None:
    """This thread's share of `count` samples, as many at a time as its frames hold."""
    (*data, rows, count), memory, lanes = given, parts.memory, parts.plan.lanes
    total, (start, stop) = Variable(Lanes.of(-0.0, lanes)), _share(parts, count, lanes)
    # Mostly the frames hold the whole share. Then the gradients need not be cleared and read.
    fits = learns and recipe.batch_size <= lanes * memory.frames * memory.threads
    parts.gradients.clear(memory.gradients_size * (learns and not fits))
    for first in [start] if fits else loop(stop, lanes * memory.frames, start):
        frames = smaller((stop - first + (lanes - 1)) // lanes, memory.frames)
        for i in loop(frames):
            frame, own = Frame(parts, i if learns else 0), first + i * lanes
            used = smaller(stop - own, lanes) if lanes > 1 else 1
            frame.load(list(zip(data, recipe.columns)), (rows + own).__getitem__, used)
            frame.forward(used, learns)
            total.value += frame.output().load(0, lanes).only_first(used)
            if learns:
                frame.backward(1 / Lanes.of(count), used)
        if learns:
            parts.learn(frames, afresh=fits)
    if learns:
        parts.collect_gradients_of_copies()
    parts.losses[parts.thread * WIDTH] = total.value.sum()


def _share(parts: Parts, count: Whole, step: int) -> tuple[Whole, Whole]:
    """Where this thread's share of so many things starts and stops, in whole steps."""
    if (threads := parts.memory.threads) == 1:
        return 0, count
    size = (count + (step * threads - 1)) // (step * threads) * step
    return parts.thread * size, smaller(parts.thread * size + size, count)


def _gradient_reader(parts: Parts) -> Callable[[Whole, int], Lanes]:
    """It adds up what the threads have found."""
    each = [Parts(parts.memory, parts.address, i).gradients for i in range(parts.memory.threads)]
    return lambda i, width: table.total(*[gradients.load(i, width) for gradients in each])


def _update(recipe: Recipe, parts: Parts) -> None:
    """This thread's share of the weights."""
    memory, width = parts.memory, 1 if parts.plan.is_tiny else WIDTH
    settings = [parts.settings[i] for i in range(memory.settings)]
    trouble, gradient_at = Variable(zeros := Lanes.of(0.0, width)), _gradient_reader(parts)
    # Run once here, the parts of the rule that need only the settings are known inside the loop.
    recipe.rule(*[zeros] * (2 + memory.states), *settings)
    start, stop = _share(parts, memory.trained, width)
    for i in loop(stop, width, start):
        states = parts.states + i
        places = [parts.weights + i, *(states + k * memory.trained for k in range(memory.states))]
        weight, *old = (place.load(0, width) for place in places)
        results = recipe.rule(weight, gradient := gradient_at(i, width), *old, *settings)
        for place, result in zip(places, results, strict=True):
            place.store(0, result, width)
        trouble.value += sum((0 * result for result in results), 0 * gradient)
    with when(trouble.value.any(), likely=False):
        parts.board[FAILED] = 1


def _norm(parts: Parts) -> Lanes:
    squares, gradient_at = Variable(Lanes.of(0.0, WIDTH)), _gradient_reader(parts)
    for i, size in builder.strips(parts.memory.trained, WIDTH):
        squares.value += gradient_at(i, WIDTH).only_first(size) ** 2
    length = Variable(table.sqrt(squares.value.sum()))
    with when(
        ((length.value < 1e-150) | (length.value > 1e150)).any()
    ):  # Squares are out of range.
        length.value = Lanes.of(0.0)
        for i in loop(Index(INTEGER(parts.memory.trained))):
            length.value = special.hypot(length.value, gradient_at(i, 1))
    return length.value
