"""The entry point for gradient descent: many steps, each a batch and an update."""

from dataclasses import dataclass
from functools import partial

from llvmlite import ir

from autograd import special, table
from autograd.compiler.kernel import builder, passes
from autograd.compiler.kernel.builder import (
    INTEGER,
    POINTER,
    Index,
    Integer,
    Variable,
    loop,
    portion,
    smaller,
    when,
)
from autograd.compiler.kernel.frames import Frame, Workspace
from autograd.compiler.kernel.lanes import Lanes, running_sum
from autograd.compiler.kernel.pointers import Floats, Integers
from autograd.compiler.kernel.team import Argument, Team
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import FAILED, Memory
from autograd.symbols.recording import Recording

STEPS, RATE, NORM = range(3)  # The first settings


@dataclass(frozen=True)
class Recipe:
    """What the code depends on, besides the plan."""

    columns: tuple[int, ...]
    """How many columns X, y and the keys have."""
    batch_size: int
    validates: bool
    wants_norm: bool
    rule: Recording
    """From a weight, its gradient, its state and the settings to its new weight and state."""


def write(module: ir.Module, memory: Memory, recipe: Recipe) -> None:
    """Write `run`, which takes the steps from `first` up to `last`.

    It returns `last`, or the step that was not finite. `Epochs`, in running/descent.py, describes
    its arrays. Those whose names begin with "held" are for validation.
    """
    types = [POINTER] * 13 + [INTEGER] * 5
    with builder.function(module, "run", types, memory.plan.is_tiny) as (address, *arguments):
        X, y, held_X, held_y, held_keys = map(Floats, arguments[:5])
        keys, rates, loss_sums, held_losses, weights_by_epoch = map(Floats, arguments[5:10])
        orders, held_order = map(Integers, arguments[10:12])
        rows, held_rows, weights_kept, first, last = map(Index, arguments[12:])
        workspace = Workspace(memory, address)
        team = Team(module, workspace)

        size = recipe.batch_size
        steps_per_epoch = (rows + (size - 1)) // size
        epoch = Variable(first // steps_per_epoch)
        visited = Variable((first - epoch.value * steps_per_epoch) * size)  # Rows, in this epoch
        for step in loop(last, start=first):
            count = portion(rows - visited.value, size)
            start = epoch.value * rows
            batch = X, y, keys + start, orders + start + visited.value, count
            loss = _loss_sum(team, recipe, batch, learns=True)
            workspace.settings[STEPS] += 1
            workspace.settings[RATE] = rates[epoch.value]
            if recipe.wants_norm:
                workspace.settings[NORM] = _norm(workspace)
            team.share(partial(_update, recipe.rule))
            for copy, weight in workspace.copies():
                workspace.weights[copy] = workspace.weights[weight]
            loss_sums[step] = loss
            with when(workspace.board[FAILED] > 0):
                builder.ret(step)
            with when((0 * loss).any()):  # The loss is not finite.
                builder.ret(step)

            visited.value += count
            with when(visited.value.equals(rows)):
                if recipe.validates:
                    batch = held_X, held_y, held_keys, held_order, held_rows
                    loss = _loss_sum(team, recipe, batch, learns=False)
                    held_losses[epoch.value] = loss / Lanes.of(held_rows)
                    with when((loss != loss).any()):
                        builder.ret(step)
                for j in loop(weights_kept):
                    weights_by_epoch[epoch.value * weights_kept + j] = workspace.weights[j]
                epoch.value += 1
                visited.value = Index(INTEGER(0))
        builder.ret(last)
    if memory.threads > 1:
        team.write_helper()


def _loss_sum(team: Team, recipe: Recipe, batch: tuple[Argument, ...], learns: bool) -> Lanes:
    """The sum of a batch's losses. If it `learns`, the weights' gradients are computed too."""
    team.share(partial(_propagate, recipe, learns), *batch)
    return _over_threads(team.memory, team.leader.losses, WIDTH, 1)


def _propagate(
    recipe: Recipe,
    learns: bool,
    workspace: Workspace,
    X: Floats,
    y: Floats,
    keys: Floats,
    order: Integers,
    count: Integer,
) -> None:
    """Run this thread's share of `count` samples, as many at a time as its frames hold."""
    memory = workspace.memory
    lanes = workspace.plan.lanes
    arrays = list(zip([X, y, keys], recipe.columns))
    total = running_sum(lanes, -0.0)
    start, stop = _share(workspace, count, lanes)
    capacity = lanes * memory.frames
    # Mostly the frames hold the whole share. Then the gradients need not be cleared and read.
    fits = learns and recipe.batch_size <= capacity * memory.threads
    if learns and not fits:
        workspace.gradients.clear(memory.gradients_size)
    rounds = [start] if fits else loop(stop, capacity, start)
    for first in rounds:
        frames = smaller((stop - first + (lanes - 1)) // lanes, memory.frames)
        for i in loop(frames):
            frame = Frame(workspace, i if learns else 0)
            position = first + i * lanes
            used = portion(stop - position, lanes)
            rows = order + position
            frame.load(arrays, [rows[j] for j in frame.sample_in_each_lane(used)])
            alarms = passes.forward(frame, used, learns)
            total.value += frame.value(frame.output()).load(lanes).only_first(used)
            if learns:
                passes.backward(frame, used, alarms + 1 / Lanes.of(count))
        if learns:
            passes.to_weights(workspace, frames, from_zero=fits)
    if learns:
        workspace.collect_gradients_of_copies()
    workspace.losses[workspace.thread * WIDTH] = total.value.sum()


def _share(workspace: Workspace, count: Integer, step: int) -> tuple[Integer, Integer]:
    """Where this thread's share of so many things starts and stops, in multiples of `step`."""
    threads = workspace.memory.threads
    if threads == 1:
        return 0, count
    size = (count + (step * threads - 1)) // (step * threads) * step
    start = workspace.thread * size
    return start, smaller(start + size, count)


def _over_threads(memory: Memory, first: Floats, apart: int, width: int) -> Lanes:
    """The sum of one vector from each thread. They lie so far `apart`."""
    return table.total(*[first.load(width, i * apart) for i in range(memory.threads)])


def _gradient(workspace: Workspace, place: Integer, width: int) -> Lanes:
    """The whole batch's gradient of the weights from this place on."""
    memory = workspace.memory
    return _over_threads(memory, workspace.first_gradients + place, memory.gradients_size, width)


def _update(rule: Recording, workspace: Workspace) -> None:
    """Apply the optimizer's rule to this thread's share of the weights."""
    memory = workspace.memory
    width = 1 if workspace.plan.is_tiny else WIDTH
    settings = [workspace.settings[i] for i in range(memory.settings)]
    trouble = running_sum(width)  # This becomes NaN if any number is not finite.
    # This run computes the parts of the rule that need only the settings, ahead of the loop.
    rule(*[Lanes.of(0.0, width)] * (2 + memory.states), *settings)
    start, stop = _share(workspace, memory.trained, width)
    for i in loop(stop, width, start):
        states = workspace.states + i
        places = [workspace.weights + i]
        places += [states + k * memory.trained for k in range(memory.states)]
        weight, *state = (place.load(width) for place in places)
        gradient = _gradient(workspace, i, width)
        results = rule(weight, gradient, *state, *settings)
        for place, result in zip(places, results, strict=True):
            place.store(result, width)
        trouble.value += sum((0 * result for result in results), 0 * gradient)
    with when(trouble.value.any(), likely=False):
        workspace.board[FAILED] = 1


def _norm(workspace: Workspace) -> Lanes:
    """The length of the gradient."""
    trained = workspace.memory.trained
    squares = running_sum(WIDTH)
    for i, size in builder.strips(trained, WIDTH):
        squares.value += _gradient(workspace, i, WIDTH).only_first(size) ** 2
    length = Variable(table.sqrt(squares.value.sum()))
    is_out_of_range = (length.value < 1e-150) | (length.value > 1e150)
    with when(is_out_of_range.any()):  # The squares may have overflowed or vanished.
        length.value = Lanes.of(0.0)
        for i in loop(Index(INTEGER(trained))):  # An Index keeps this rare loop from unrolling.
            length.value = special.hypot(length.value, _gradient(workspace, i, 1))
    return length.value
