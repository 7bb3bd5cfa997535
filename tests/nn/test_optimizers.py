import inspect
import math

import numpy as np
import pytest
from support import close, weights_of

import nn
from autograd import NonFiniteError, Value
from autograd.op import pick, where


@pytest.mark.parametrize(
    "kind, options, after_1, after_5",
    [
        (nn.SGD, {"lr": 0.1}, 0.8, 0.32768),
        (nn.Momentum, {"lr": 0.1}, 0.8, -0.58042),
        (nn.Adagrad, {"lr": 0.1}, 0.900000000005, 0.697714862054),
        (nn.RMSProp, {"lr": 0.1, "alpha": 0.9}, 0.683772238983, 0.199795160277),
        (nn.Adadelta, {}, 0.996837726293, 0.983631323953),
        (nn.Adam, {"lr": 0.1}, 0.9000000005, 0.507963659264),
    ],
)
def test_reference_steps(kind, options, after_1, after_5):
    theta = Value(1)
    optimizer, path = kind([theta, theta], **options), []  # Listed twice, stepped once
    for _ in range(5):
        optimizer.zero_grad()
        (theta**2).backward()
        optimizer.step()
        path.append(theta.data)
    assert (path[0], path[4]) == close((after_1, after_5))


@pytest.mark.parametrize("engine", ["eager", "compiled"])
@pytest.mark.parametrize(
    "name, options, after_5",  # By PyTorch, in float64
    [
        ("SGD", {"weight_decay": 0.3}, 0.4292265862),
        ("SGD", {"momentum": 0.9}, -0.185315),
        ("SGD", {"momentum": 0.5, "weight_decay": 0.3}, 0.1731917062),
        ("Momentum", {"momentum": 0.5, "weight_decay": 0.2}, 0.1989078848),
        ("Adagrad", {"weight_decay": 0.3}, 0.704249607173383),
        ("RMSProp", {"weight_decay": 0.3}, 0.216617877923409),
        ("Adadelta", {"weight_decay": 0.3}, 0.9983575270414),
        ("Adam", {"weight_decay": 0.3}, 0.511948294823453),
        ("AdamW", {}, 0.509072942503476),
        ("AdamW", {"weight_decay": 0.3}, 0.407186203029171),
    ],
)
def test_decay_and_momentum_take_pytorchs_steps(name, options, after_5, engine):
    model = nn.Neuron(1, "identity", weights=[1])
    optimizer = getattr(nn, name)(model.w, lr=0.1, **options)
    nn.fit(model, [1], [0.25], optimizer=optimizer, epochs=5, engine=engine)
    assert model.w[0].data == close(after_5)


def test_new_parameters_cannot_borrow_the_state_of_others():
    optimizer = nn.Adam([Value(1)])
    optimizer.step()
    optimizer.params = [Value(2)]
    with pytest.raises(ValueError, match="new optimizer"):
        optimizer.step()


def test_state_is_readable():
    theta = Value(1)
    optimizer = nn.Adam([theta])
    theta.grad = 2
    optimizer.step()
    assert optimizer.state[theta] == close({"step": 1, "exp_avg": 0.2, "exp_avg_sq": 0.004})


@pytest.mark.parametrize("gradient", [math.nan, math.inf, 1e200])
def test_a_step_that_is_not_finite_changes_nothing(gradient):
    a, b = Value(1), Value(2, "b")
    optimizer = nn.Adam([a, b])
    a.grad, b.grad = 1, gradient
    with pytest.raises(NonFiniteError, match="gradient of b"):
        optimizer.step()
    assert (a.data, b.data) == (1, 2)
    assert optimizer.state[a] == {"step": 0, "exp_avg": 0, "exp_avg_sq": 0}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda p: nn.SGD(p, lr=math.nan),
        lambda p: setattr(nn.SGD(p), "lr", -1),
        lambda p: nn.Adam(p, betas=(0.9, 1)),
        lambda p: nn.Adam(p, betas=(0.9,)),
        lambda p: nn.SGD([]),
        lambda p: nn.SGD([p[0] * 2]),
        lambda p: nn.step_decay(0.1, every=0),
    ],
)
def test_bad_settings(mistake):
    with pytest.raises(ValueError):
        mistake([Value(1)])


def test_schedules():
    assert list(map(nn.step_decay(1, 2, 0.5), range(5))) == [1, 1, 0.5, 0.5, 0.25]
    assert list(map(nn.exponential_decay(1, 0.5), range(3))) == [1, 0.5, 0.25]
    assert list(map(nn.cosine_decay(3, 2, final=1), range(4))) == [3, 2, 1, 1]


@pytest.mark.peers
@pytest.mark.parametrize("engine", ["eager", "compiled"])
@pytest.mark.parametrize(
    "ours, theirs, options",
    [
        ("SGD", "SGD", {}),
        ("SGD", "SGD", {"lr": 0.1, "weight_decay": 0.1}),
        ("SGD", "SGD", {"momentum": 0.9, "weight_decay": 0.1}),
        ("AdamW", "AdamW", {}),
        ("Momentum", "SGD", {"momentum": 0.9}),
        ("Adagrad", "Adagrad", {}),
        ("RMSProp", "RMSprop", {}),
        ("Adadelta", "Adadelta", {}),
        ("Adam", "Adam", {}),
    ],
)
def test_a_hundred_steps_follow_pytorch(ours, theirs, options, engine):
    import torch

    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(8, 3)), rng.normal(size=(8, 2))
    model = nn.MLP(3, [4, 2], "tanh", seed=0)
    tensors = [torch.tensor(array, requires_grad=True) for array in model.state_dict().values()]
    optimizer = getattr(torch.optim, theirs)(tensors, **options)
    for _ in range(100):
        optimizer.zero_grad()
        hidden = torch.tanh(torch.tensor(X) @ tensors[0].T + tensors[1])
        ((hidden @ tensors[2].T + tensors[3] - torch.tensor(y)) ** 2).mean().backward()
        optimizer.step()

    optimizer = getattr(nn, ours)(model.parameters(), **options)
    nn.fit(model, X, y, optimizer=optimizer, epochs=100, engine=engine)
    layers = [torch.column_stack(pair).flatten() for pair in (tensors[:2], tensors[2:])]
    assert weights_of(model) == pytest.approx(torch.cat(layers).tolist(), abs=1e-10, rel=0)


@pytest.mark.peers
@pytest.mark.parametrize("name", ["SGD", "Adagrad", "RMSprop", "Adadelta", "Adam", "AdamW"])
def test_signatures_and_unused_parameters_are_as_the_manual_says(name):
    import torch

    ours, theirs = getattr(nn, name.replace("prop", "Prop")), getattr(torch.optim, name)
    own, their = (inspect.signature(kind).parameters for kind in (ours, theirs))
    assert all(x.default == their[x.name].default for x in own.values())
    positional = [x.name for x in own.values() if x.kind is x.POSITIONAL_OR_KEYWORD]
    assert positional == list(their)[: len(positional)]

    options = {"lr": 0.1, "weight_decay": 0.1} | ({"momentum": 0.5} if name == "SGD" else {})
    values = [Value(1), Value(2)]
    tensors = [torch.tensor(x.data, dtype=float, requires_grad=True) for x in values]
    optimizer, peer = ours(values, **options), theirs(tensors, **options)
    for used in 2, 1, 1, 2:
        optimizer.zero_grad()
        peer.zero_grad(set_to_none=False)
        for weights, stepper in (values, optimizer), (tensors, peer):
            sum(w * w for w in weights[:used]).backward()
            stepper.step()
    assert [x.data for x in values] == pytest.approx([x.item() for x in tensors], rel=1e-12)


def test_momentum_that_comes_too_late_is_refused():
    optimizer = nn.SGD([Value(1)])
    optimizer.momentum = 0.9
    with pytest.raises(ValueError, match="without momentum"):
        optimizer.step()


@pytest.mark.parametrize("choose", [pick, where])
def test_a_rule_may_branch(choose):
    class Signs(nn.Optimizer):
        @staticmethod
        def rule(w, g, t, lr):
            return (w - choose(g > 0, lr, -lr),)

    a, b = Value(1), Value(1)
    (a - b).backward()
    Signs([a, b], 0.25).step()
    assert (a.data, b.data) == (0.75, 1.25)
