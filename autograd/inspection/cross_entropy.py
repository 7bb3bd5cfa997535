"""Under a cross-entropy, the gradient of a score has a short form: output − target."""

from math import isclose

from autograd import table
from autograd.inspection.account import Account
from autograd.inspection.naming import Name
from autograd.notation.printing import Printed, distinct, faithful
from autograd.value import Constant, Value


def error_forms(account: Account, score: Value) -> list[Printed]:
    """o − y in names and in numbers, or nothing if that is not the gradient of `score`."""
    users = account.users
    names = account.names
    probabilities = users[score]
    if probabilities and probabilities[0] in names.probabilities:
        k = [x is score for x in probabilities[0].operands].index(True)
        output = names.sibling(probabilities[0], k)
        label = f"y{k + 1}"
    elif len(probabilities) == 1 and probabilities[0].operation is table.sigmoid:
        output = probabilities[0]
        label = "y"
        complements = [x for x in users[output] if x.op == "sub" and x.numbers[0] == 1]
        probabilities = [output, *complements]
    else:
        return []

    # The loss is −scale·Σ target·log(p), so the gradient of each log(p) is −scale·target.
    logs = {p: [x for x in users[p] if x.op == "log"] for p in probabilities}
    weights = {p: -sum(account.gradient[log] for log in logs[p]) for p in logs}
    scale = sum(weights.values())
    if not scale > 0:
        return []
    target = _target(account, logs.get(output, []), weights.get(output, 0.0) / scale)
    names.of.setdefault(target, Name(names.unused(label), names.of[output].tag))
    gradient = account.gradient[score]
    if not isclose(scale * (output.data - target.data), gradient, abs_tol=1e-15):
        return []

    def write(numeric: bool) -> Printed:
        return scale * (account.atom(output, numeric) - account.atom(target, numeric))

    return distinct([write(False), faithful(lambda: write(True), gradient)])


def _target(account: Account, logs: list[Value], number: float) -> Value:
    """The user's leaf that holds `number` and multiplies one of the −logs, or else a new leaf."""
    for log in logs:
        for negated in account.users[log]:
            for product in account.users[negated]:
                for x in product.operands:
                    if x is not None and not x.operation and isclose(x.data, number):
                        return x
    return Constant(number)
