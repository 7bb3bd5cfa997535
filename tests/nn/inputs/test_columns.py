"""Tables are matched by their labels, or refused."""

import numpy as np
import pandas as pd
import pytest

import nn
from autograd import Value

frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 2)), columns=["age", "pay"])
swapped, y = frame[["pay", "age"]], frame["age"] > 0


def fitted():
    model = nn.MLP(2, [3, 1], "tanh", seed=0)
    nn.fit(model, frame, y, epochs=1, seed=0)
    return model


def standardized():
    return nn.Sequential(nn.Standardize(frame), nn.MLP(2, [3, 1], "tanh", seed=0))


def behind_dropout():
    return nn.Sequential(nn.Dropout(0.1), standardized())


@pytest.mark.parametrize("build", [fitted, standardized, behind_dropout])
def test_columns_are_matched_by_name_also_after_saving(build, tmp_path):
    expected = build().predict(frame.to_numpy()).tolist()
    nn.save(build(), tmp_path / "model.json")
    for model in build(), nn.load(tmp_path / "model.json"):
        assert model.predict(swapped).tolist() == expected
        assert model.predict(pd.DataFrame(frame.to_numpy())).tolist() == expected
        assert model(swapped[:1]).data == model(swapped.iloc[0]).data == expected[0]
        with pytest.raises(ValueError, match="'salary'.*'pay'"):
            model.predict(frame.rename(columns={"pay": "salary"}))
        with pytest.raises(ValueError, match="8 rows"):
            model(frame)


def test_validation_and_a_second_fit_are_matched_by_name():
    def losses(later):
        model = nn.MLP(2, [3, 2], "tanh", seed=0)
        first = nn.fit(model, frame, frame, epochs=1, seed=0, validation=(later, later))
        return first.validation_loss, nn.fit(model, later, later, epochs=1, seed=0).loss

    assert losses(swapped) == losses(frame)


def test_rows_in_another_order_are_not_paired_by_position():
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\].*to_numpy"):
        nn.fit(nn.MLP(2, [1]), frame, y[::-1])


def test_labels_are_never_taken_for_data():
    model = nn.Neuron(2, "identity", weights=[1, 10])
    assert model(pd.DataFrame([[2, 3]])).data == 32
    assert model.predict(pd.DataFrame({"filled": [2], "mask": [3]})).tolist() == [32]


def test_an_array_must_be_as_wide_as_the_named_columns():
    class First(nn.Module):
        w = Value(1)

        def __call__(self, x):
            return self.w * x[0]

    nn.fit(model := First(), frame, y, epochs=1)
    with pytest.raises(ValueError, match="3 columns.*'age'"):
        model.predict(np.ones((2, 3)))


@pytest.mark.parametrize("is_fitted", [True, False])
def test_one_row_of_a_table_is_one_sample(is_fitted):
    table = pd.DataFrame({"a": [1.0, 2], "b": [3.0, 5]}, index=["Ann", "Bo"])
    model = nn.MLP(2, [3, 1], seed=0)
    if is_fitted:
        nn.fit(model, table, [0, 1], epochs=1)
        assert model.predict(table.iloc[1][::-1]) == model.predict(table)[1:]
    assert model.predict(table.iloc[1]) == model.predict(table)[1:]
    assert nn.MLP(1, [1]).predict(table["a"]).shape == (2,)
    with pytest.raises(ValueError, match="1 columns|2 inputs"):
        model.predict(table.reset_index()["a"])


def test_an_error_names_the_column_among_many():
    table = pd.DataFrame(np.ones((9, 30)), columns=[f"c{i}" for i in range(30)])
    model = nn.Standardize(table)
    with pytest.raises(ValueError, match=r"lacks the columns \['c17'\]"):
        model.predict(table.drop(columns="c17"))
    with pytest.raises(ValueError, match=r"\['id'\] too many"):
        model.predict(table.assign(id=1))
    for missing in np.nan, None:
        with pytest.raises(ValueError, match="row 6, column 'c3' is"):
            model.predict(table.assign(c3=pd.Series([1] * 6 + [missing] * 3, dtype=object)))
