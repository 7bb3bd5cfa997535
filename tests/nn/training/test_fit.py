"""What `fit` and `predict` promise, under each engine."""

import _thread
import math
import signal
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import close, weights_of

import nn
from autograd import NonFiniteError, Value
from nn import MLP, SGD, Adam

X = np.random.default_rng(0).normal(size=(10, 2))
y = (X[:, 0] > 0).astype(float)


@pytest.fixture(params=["eager", "compiled"])
def engine(request):
    return request.param


@pytest.fixture
def fit(engine):
    return partial(nn.fit, engine=engine, seed=0, epochs=3)


def network():
    return MLP(2, [3, 1], "tanh", seed=0)


def test_batches_l2_and_schedule_match_a_calculation_in_numpy(fit):
    w, inputs, losses = np.zeros(3), np.column_stack([X, np.ones(10)]), []
    for rate in 0.1, 0.05, 0.025:
        losses.append(0)
        for rows in slice(0, 4), slice(4, 8), slice(8, 10):
            errors = inputs[rows] @ w - y[rows]
            losses[-1] += np.sum(errors**2) / 10
            w -= rate * (2 * errors @ inputs[rows] / len(errors) + 2 * 0.01 * w)

    model = nn.Neuron(2, "identity", weights=[0, 0])
    options = {"batch_size": 4, "shuffle": False, "l2": 0.01, "validation": (X, y)}
    optimizer, schedule = SGD(model.parameters()), lambda epoch: 0.1 / 2**epoch
    history = fit(model, X, y, optimizer=optimizer, schedule=schedule, **options)
    assert weights_of(model) == close(w)
    assert history.loss == close(losses)
    assert history.validation_loss[-1] == close(np.mean((inputs @ w - y) ** 2))
    assert (optimizer.steps, optimizer.lr, optimizer.weight_decay) == (9, 0.025, 0)


def test_each_epoch_visits_every_row_once_in_a_new_order():
    seen = []

    def loss(prediction, target):
        seen.append(int(target))
        return nn.mse(prediction, target)

    nn.fit(network(), X, range(10), loss=loss, epochs=2, seed=0, engine="eager")
    first, second = seen[:10], seen[10:]
    assert first != second and sorted(first) == sorted(second) == list(range(10))


def test_a_second_fit_carries_on(fit):
    def train(*lengths):
        model = network()
        options = {"optimizer": Adam(model.parameters()), "schedule": nn.cosine_decay(0.1, 5)}
        for epochs in lengths:
            fit(model, X, y, epochs=epochs, batch_size=3, **options)
        return weights_of(model)

    assert train(2, 3) == train(5) != train(4)


def test_early_stopping_restores_the_best_weights(fit):
    model, held_out = network(), (X, 0.3 * y)
    optimizer = SGD(model.parameters(), lr=0.02)
    history = fit(model, X, y, optimizer=optimizer, epochs=500, validation=held_out, patience=4)
    best = np.argmin(history.validation_loss)
    assert 0 < best == history.best_epoch == len(history.loss) - 5
    assert np.mean((model.predict(X) - held_out[1]) ** 2) == close(history.validation_loss[best])


@pytest.mark.parametrize(
    "inputs, targets",
    [
        (X.tolist(), y.tolist()),
        (X, y[:, None]),
        (np.asfortranarray(X), y > 0),
        (pd.DataFrame(X), pd.Series(y, index=range(20, 10, -1))),
        (pd.DataFrame(X).convert_dtypes(), pd.DataFrame(y).astype("category")),
    ],
)
def test_forms_of_data_train_alike(fit, engine, inputs, targets):
    plain, model = network(), network()
    assert fit(model, inputs, targets) == fit(plain, X, y)
    assert model.predict(inputs, engine).tolist() == plain.predict(X, engine).tolist()


def test_one_input_may_be_flat(fit, engine):
    assert fit(MLP(1, [2], seed=0), y, X) == fit(MLP(1, [2], seed=0), y[:, None], X)
    assert MLP(1, [2]).predict(y, engine).shape == (10, 2)
    assert MLP(1, [1]).predict(y, engine).shape == (10,)


def with_cell(cell):
    rows = X.tolist()
    rows[7][1] = cell
    return rows


@pytest.mark.parametrize(
    "change, message",
    [
        ({"X": with_cell(math.nan)}, "row 7, column 1 is nan"),
        ({"X": with_cell(None)}, "row 7, column 1 is None"),
        ({"X": with_cell("1.5")}, "row 7, column 1 is '1.5'"),
        ({"X": np.ma.masked_equal(with_cell(9), 9)}, "row 7"),
        ({"X": [*X[:9].tolist(), [1]]}, "row 9"),
        ({"X": X[:9]}, "9 rows but y has 10"),
        ({"X": [], "y": []}, "no rows"),
        ({"X": X[:, :1]}, "expected 2 inputs, got 1"),
        ({"y": X}, "1 output.* 2 target"),
        ({"y": [1] * 8 + [0, -1], "loss": nn.hinge}, "row 8 of y"),
        ({"validation": (X[:, :1], y)}, "1 columns"),
        ({"patience": 3}, "validation"),
        ({"batch_size": 0}, "batch_size"),
        ({"schedule": lambda epoch: math.nan}, "schedule"),
        ({"optimizer": SGD(network().parameters())}, "another model"),
        ({"loss": lambda p, t: (p.data - t.data) ** 2}, "does not depend on any"),
        ({"loss": lambda p, t: nn.mse(p.step(), t)}, "step function"),
    ],
)
def test_bad_input_is_named_before_any_weight_changes(fit, change, message):
    model = network()
    with pytest.raises(ValueError, match=message):
        fit(model, **{"X": X, "y": y, "batch_size": 1} | change)
    assert weights_of(model) == weights_of(network())


@pytest.mark.rescued
def test_divergence_is_the_same_error_under_both_engines():
    def diverge(engine):
        model = nn.Neuron(2, "identity", seed=0)
        with pytest.raises(NonFiniteError, match=r"epoch \d+") as caught:
            nn.fit(model, X, y, optimizer=SGD(model.parameters(), 1e3), seed=0, engine=engine)
        assert np.isfinite(weights_of(model)).all()
        return str(caught.value), weights_of(model)

    message, weights = diverge("eager")
    assert diverge("compiled") == (message, close(weights))


@pytest.mark.rescued
def test_predict_names_the_row_and_operation_of_a_nan(engine):
    model = nn.Neuron(1, Value.log, weights=[1])
    with pytest.raises(NonFiniteError, match=r"row 2 of X.*log\(-3\)"):
        model.predict([1, 2, -3], engine)


def test_only_the_optimizers_parameters_move(fit):
    model, scale = network(), Value(1)
    optimizer = SGD([*model.layers[1].parameters(), scale], lr=0.1)
    fit(model, X, y, loss=lambda p, t: nn.mse(p * scale, t), optimizer=optimizer)
    assert weights_of(model.layers[0]) == weights_of(network().layers[0])
    assert weights_of(model.layers[1]) != weights_of(network().layers[1]) and scale != 1


def test_ctrl_c_leaves_a_usable_model(fit):
    model = network()
    optimizer = SGD(model.parameters(), lr=0.05)
    first = fit(model, X, y, optimizer=optimizer).loss[-1]
    stopped = threading.Event()

    def press_ctrl_c(after):
        """Again whenever training gets that much further, since a finalizer may swallow one."""
        while not stopped.wait(0.001):
            if optimizer.steps > after:
                _thread.interrupt_main()
                after = 3 * optimizer.steps

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, args=[3 * optimizer.steps]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(model, X, y, optimizer=optimizer, epochs=10**9)
    finally:
        stopped.set()
        signal.signal(signal.SIGINT, handler)
    assert fit(model, X, y, optimizer=optimizer).loss[0] < first / 2


def test_the_progress_bar_shows_only_when_wanted(capsys):
    nn.fit(network(), X, y, epochs=3, engine="eager")
    assert capsys.readouterr() == ("", "")
    nn.fit(network(), X, y, epochs=3, engine="eager", progress=True)
    assert "epoch 3/3" in capsys.readouterr().err


def test_a_weight_that_is_in_no_module_is_an_error(fit):
    hidden = Value(1, "hidden")
    with pytest.raises(ValueError, match="hidden.*neither trained nor saved"):
        fit(nn.Sequential(network(), lambda z: hidden * z), X, y)
    with pytest.raises(ValueError, match="hidden"):
        fit(network(), X, y, loss=lambda p, t: nn.mse(hidden * p, t))


def test_another_model_may_take_part_frozen(fit):
    critic = MLP(1, [2, 1], "tanh", seed=1)
    before = weights_of(critic)
    fit(network(), X, y, loss=lambda p, t: nn.mse(critic(p), t))
    assert weights_of(critic) == before and not any(p.grad for p in critic.parameters())


def test_a_schedule_that_is_over_is_an_error(fit):
    model = network()
    options = {"optimizer": Adam(model.parameters()), "epochs": 10}
    fit(model, X, y, schedule=nn.cosine_decay(0.1, 10), **options)
    with pytest.raises(ValueError, match="has run 10 epochs.*optimizer.epochs = 0"):
        fit(model, X, y, schedule=nn.cosine_decay(0.1, 10), **options)
