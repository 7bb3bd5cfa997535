"""`callback`, `sample_weight` and `clip_norm`, in both engines."""

import numpy as np
import pandas as pd
import pytest
from support import close, weights_of

import nn
from autograd import NonFiniteError, where

rng = np.random.default_rng(0)
X, y = rng.normal(size=(12, 2)), rng.normal(size=12)


@pytest.fixture(params=["eager", "compiled"])
def engine(request):
    return request.param


def network():
    return nn.MLP(2, [4, 1], "tanh", seed=0)


def test_a_callback_sees_the_model_as_it_is_and_can_stop(engine):
    model, seen = network(), []

    def callback(epoch, history):
        seen.append((epoch, len(history.loss), weights_of(model)))
        return np.bool_(epoch == 3) or "no reason to stop"

    history = nn.fit(model, X, y, callback=callback, seed=0, engine=engine)
    assert len(history.loss) == 4 and history.engine == engine
    for epoch, (given, length, weights) in enumerate(seen):
        nn.fit(twin := network(), X, y, epochs=epoch + 1, seed=0, engine="eager")
        assert (given, length, weights) == (epoch, epoch + 1, close(weights_of(twin)))


class Scaled(nn.Module):
    def __init__(self):
        self.inner, self.gain = network(), 1.0

    def __call__(self, x):
        return self.gain * self.inner(x)


def test_what_a_callback_changes_takes_effect(engine):
    def change(model, optimizer):
        model.gain, optimizer.lr = model.gain + 1, optimizer.lr / 2
        model.parameters()[0].data = 0.5

    model, twin = Scaled(), Scaled()
    options = {"optimizer": nn.Adam(model.parameters(), 0.1), "seed": 0, "engine": engine}
    nn.fit(
        model, X, y, epochs=3, callback=lambda *_: change(model, options["optimizer"]), **options
    )
    optimizer = nn.Adam(twin.parameters(), 0.1)
    for _ in range(3):
        nn.fit(twin, X, y, optimizer=optimizer, epochs=1, seed=0, engine="eager")
        change(twin, optimizer)
    assert weights_of(model) == close(weights_of(twin), 1e-9)


def test_a_weight_counts_as_so_many_copies_of_its_row(engine):
    counts, model, twin = np.arange(12) % 4, network(), network()
    options = {"batch_size": None, "epochs": 5, "validation": (X, y)}
    weighted = nn.fit(model, X, y, sample_weight=counts, engine=engine, **options)
    copied = nn.fit(twin, X.repeat(counts, 0), y.repeat(counts), engine="eager", **options)
    assert weights_of(model) == close(weights_of(twin), 1e-9)
    assert weighted.loss + weighted.validation_loss == close(copied.loss + copied.validation_loss)


@pytest.mark.parametrize("limit", [0.1, 100])
def test_clipping_comes_before_the_penalty(engine, limit):
    model = nn.Neuron(2, "identity", weights=[1, -2], bias=0.5)
    start, rows = np.array(weights_of(model)), np.column_stack([X, np.ones(12)])
    gradient = 2 * rows.T @ (rows @ start - y) / 12
    gradient *= min(1, limit / np.linalg.norm(gradient))
    optimizer = nn.SGD(model.parameters(), lr=0.1)
    nn.fit(model, X, y, optimizer=optimizer, epochs=1, clip_norm=limit, l2=0.25, engine=engine)
    assert weights_of(model) == close(start - 0.1 * (gradient + 0.5 * start))


def test_l2_stays_a_penalty_under_adamw(engine):
    model, twin = network(), network()
    options = {"epochs": 5, "l2": 0.1, "seed": 0, "engine": engine}
    nn.fit(model, X, y, optimizer=nn.AdamW(model.parameters(), weight_decay=0), **options)
    nn.fit(twin, X, y, **options)
    assert weights_of(model) == close(weights_of(twin))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"sample_weight": [1] * 11}, "each of the 12 rows"),
        ({"sample_weight": [-1] + [1] * 11}, "at least 0"),
        ({"sample_weight": [0] * 12}, "above 0"),
        ({"sample_weight": [np.nan] * 12}, "finite"),
        ({"sample_weight": pd.Series(range(12))[::-1]}, "different orders"),
        ({"clip_norm": 0}, "above 0"),
        ({"callback": 3}, "function"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nn.fit(network(), pd.DataFrame(X), y, **options)


def test_the_best_weights_are_those_that_the_callback_left(engine):
    model = nn.Neuron(1, "identity", weights=[1])

    def clamp(*_):
        model.b.data = max(model.b.data, 0)

    data = [1, 2], [-1, -2]
    nn.fit(model, *data, validation=data, patience=3, epochs=9, callback=clamp, engine=engine)
    assert model.b.data == 0 and model.w[0].data < 1


@pytest.mark.rescued
def test_steps_that_are_redone_eagerly_are_reported(capsys):
    def loss(p, t):
        return where(t > 0, p / t, 0)

    history = nn.fit(network(), X, y > 0, loss=loss, epochs=60, engine="compiled")
    assert history.reason.startswith("60 step(s) gave NaN")
    assert capsys.readouterr().err.count("training is slow") == 1


@pytest.mark.rescued
def test_a_bad_target_raises_even_in_a_branch_that_is_not_taken(engine):
    targets = np.array([[0, 1]] * 5 + [[0, 7]] + [[0, 1]] * 5 + [[-9, 1], [9, 1]])

    def loss(p, t):
        return p + where(t[0] > 99, nn.hinge(p, t[1]), 0)

    with pytest.raises(ValueError, match="-1 or 1"):
        nn.fit(network(), np.ones((13, 2)), targets, loss=loss, engine=engine)


def test_parameters_that_leave_the_optimizer_stay_still(engine):
    def run(engine, kind):
        model = network()
        optimizer, head = kind(model.parameters(), 0.05), model.layers[1].parameters()[::-1]
        nn.fit(model, X, y, optimizer=optimizer, epochs=2, seed=0, engine=engine)
        state, body = dict(optimizer.state[head[0]]), weights_of(model.layers[0])
        optimizer.params = head
        nn.fit(model, X, y, optimizer=optimizer, epochs=0)
        assert optimizer.state[head[0]] == state
        history = nn.fit(model, X, y, optimizer=optimizer, validation=(X, y), engine=engine)
        assert history.validation_loss[-1] == close(nn.mse(model.predict(X), y))
        assert weights_of(model.layers[0]) == body
        return weights_of(model)

    for kind in nn.SGD, nn.Adam:
        assert run(engine, kind) == close(run("eager", kind), 1e-6)


def test_a_callback_may_change_which_parameters_are_trained(engine):
    model = network()
    optimizer = nn.SGD(model.layers[1].parameters(), 0.1)

    def swap(epoch, history):
        optimizer.params[:] = model.layers[epoch % 2].parameters()

    options = {"optimizer": optimizer, "callback": swap, "validation": (X, y), "engine": engine}
    history = nn.fit(model, X, y, epochs=5, **options)
    assert history.validation_loss[-1] == close(nn.mse(model.predict(X), y))


def test_a_rate_that_a_schedule_left_at_0_is_refused(engine):
    model = network()
    options = {"optimizer": nn.Adam(model.parameters()), "epochs": 5, "engine": engine}
    nn.fit(model, X, y, schedule=nn.cosine_decay(0.1, 4), **options)
    with pytest.raises(ValueError, match="Set optimizer.lr"):
        nn.fit(model, X, y, **options)


@pytest.mark.rescued
def test_the_best_model_comes_back_after_divergence(engine):
    model = nn.Neuron(2, "identity", seed=0)
    options = {"optimizer": nn.SGD(model.parameters()), "validation": (X, y), "engine": engine}
    twin = nn.Neuron(2, "identity", seed=0)
    nn.fit(twin, X, y, optimizer=nn.SGD(twin.parameters(), 0.1), epochs=5)
    with pytest.raises(NonFiniteError):
        schedule = lambda epoch: 0.1 if epoch < 5 else 1e9  # noqa: E731
        nn.fit(model, X, y, schedule=schedule, patience=100, **options)
    assert weights_of(model) == close(weights_of(twin))


def test_the_best_model_is_whole(engine):
    model, log, seen = Scaled(), [], []
    model.log, model.table, frozen = log, {"t": np.zeros(1)}, model.parameters()[0]

    def callback(epoch, history):
        model.gain = [1.0, 0.9, 0.5, 3.0, 4.0, 5.0, 6.0][epoch]
        model.table["t"] += 1
        frozen.data += 0.01
        log.append(epoch)
        if epoch == 3:
            model.late, model.inner.layers[0].neurons[0].activation = 1, "relu"
        seen.append((repr(vars(model)), weights_of(model)))

    options = {"optimizer": nn.SGD(model.parameters()[1:], 1e-3), "callback": callback}
    history = nn.fit(model, X, y, validation=(X, y), patience=3, engine=engine, **options)
    assert history.best_epoch == 2 and log == [0, 1, 2, 3, 4, 5]
    assert (repr(vars(model)), weights_of(model)) == seen[2]
    assert nn.mse(model.predict(X), y) == close(min(history.validation_loss))


def test_validation_can_be_weighted(engine):
    counts, model, twin = np.arange(12) % 4, network(), network()
    copies = X.repeat(counts, 0), y.repeat(counts)
    weighted = nn.fit(model, X, y, validation=(X, y, counts), epochs=3, engine=engine)
    copied = nn.fit(twin, X, y, validation=copies, epochs=3, engine="eager")
    assert weighted.validation_loss == close(copied.validation_loss)


def test_a_huge_gradient_is_clipped_to_its_length(engine):
    model = nn.Neuron(1, "identity", weights=[0])
    options = {"optimizer": nn.SGD(model.parameters(), 0.5), "clip_norm": 1, "engine": engine}
    nn.fit(model, [0.75], [0], loss=lambda p, t: 2e176 * p, epochs=1, **options)
    assert weights_of(model) == close([-0.3, -0.4])


def test_only_the_fitted_models_dropout_is_on(engine):
    def losses(teacher, own):
        model = nn.Sequential(network(), own)

        def loss(p, t):
            return nn.mse(p, teacher(t))

        return nn.fit(model, X, y, loss=loss, epochs=3, seed=0, engine=engine).loss

    held = nn.Dropout()
    assert losses(nn.Dropout().eval(), abs) == losses(nn.Dropout(), abs) == losses(lambda t: t, abs)
    assert losses(abs, nn.Dropout().eval()) == losses(abs, lambda z: held(z))
    assert losses(abs, nn.Dropout()) != losses(abs, lambda z: z)


@pytest.mark.parametrize(
    "prediction, target, expected",
    [(0.7, 1, 1), (0.5, 1, 0), (0.2, 0, 1), ([1, 3, 3], 1, 1), ([1, 3, 2], [0, 0, 1], 0)],
)
def test_accuracy_of_one_sample(prediction, target, expected):
    assert nn.accuracy(prediction, target) == expected


@pytest.mark.parametrize(
    "prediction, target, message",
    [(0.7, -1, r"p \* t > 0"), ([1, 2], 2, "from 0 to 1"), (np.eye(3), [0, 1, 2], "one sample")],
)
def test_accuracy_refuses(prediction, target, message):
    with pytest.raises(ValueError, match=message):
        nn.accuracy(prediction, target)


def by_numbers(scores, target):
    return np.argmax([score.data for score in scores]) == target.data


@pytest.mark.parametrize("engine", ["eager", "compiled"])
@pytest.mark.parametrize("metric", [nn.accuracy, by_numbers])
def test_a_metric_is_the_weighted_mean_after_each_epoch(engine, metric):
    points = np.random.default_rng(0).normal(size=(60, 2))
    classes, weights = np.digitize(np.arctan2(*points.T), [-1, 1]), np.arange(1.0, 21)
    held, expected = (points[40:], classes[40:], weights), []

    def run(**options):
        model = nn.Sequential(nn.Layer(2, 6, seed=0), nn.Dropout(0.1), nn.MLP(6, [3], seed=0))
        options |= {"loss": nn.cross_entropy, "optimizer": nn.Adam(model.parameters(), 0.1)}
        options |= {"epochs": 8, "seed": 0, "validation": held, "engine": engine}
        run.model = model
        return nn.fit(model, points[:40], classes[:40], **options), model.predict(points)

    def note(*_):
        expected.append(
            np.average(run.model.predict(held[0]).argmax(1) == held[1], weights=weights)
        )

    (_, plain), (history, watched) = run(callback=note), run(metric=metric)
    assert history.validation_metric == pytest.approx(expected) and len(set(expected)) > 2
    assert (watched == plain).all() and history.engine == engine
    if engine == "compiled":
        assert (history.reason is None) == (metric is nn.accuracy)


@pytest.mark.rescued
def test_a_metric_that_cannot_be_measured_stops_fit_before_it_starts():
    model = nn.MLP(1, [1], seed=0)
    before = model.predict([1])
    with pytest.raises(ValueError, match="needs validation"):
        nn.fit(model, [1], [1], metric=nn.accuracy)
    with pytest.raises(ValueError, match="target of 0 or 1"):
        nn.fit(model, [1], [1], metric=nn.accuracy, validation=([1, 2], [1, 3]), engine="compiled")
    assert model.predict([1]) == before


def test_fit_refuses_the_accuracy_of_a_logit_and_names_a_metric_that_is_right():
    X, y = np.linspace(-1, 1, 20), np.arange(20) >= 10
    model = nn.MLP(1, [1], seed=0)
    options = {"loss": lambda z, t: np.logaddexp(0, z) - t * z, "validation": (X, y), "epochs": 5}
    with pytest.raises(ValueError, match=r"logit.*\(z > 0\) == t"):
        nn.fit(model, X, y, metric=nn.accuracy, **options)
    history = nn.fit(model, X, y, metric=lambda z, t: (z > 0) == t, **options)
    assert history.validation_metric[-1] == np.mean((model.predict(X).ravel() > 0) == y)
