"""`mark_engine`, on a small engine with one bug planted in it at a time."""

import pytest

from autograd import Value, mark_engine

ENGINE = """
import math

class Number:
    def __init__(self, data, parents=()):
        self.data, self.grad, self.parents, self.push = data, 0.0, parents, lambda: None

    def __add__(self, other):
        other = other if isinstance(other, Number) else Number(other)
        out = Number(self.data + other.data, (self, other))
        def push():
            self.grad += out.grad  # left
            other.grad += out.grad  # right
        out.push = push
        return out

    def __mul__(self, other):
        other = other if isinstance(other, Number) else Number(other)
        out = Number(self.data * other.data, (self, other))
        def push():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad
        out.push = push
        return out

    def unary(self, data, slope):
        out = Number(data, (self,))
        def push():
            self.grad += slope * out.grad
        out.push = push
        return out

    def __pow__(self, n): return self.unary(self.data ** n, n * self.data ** (n - 1))
    def tanh(self): return self.unary(t := math.tanh(self.data), 1 - t * t)
    def relu(self): return self.unary(max(self.data, 0), self.data > 0)
    def exp(self): return self.unary(math.exp(self.data), math.exp(self.data))
    def __neg__(self): return self * -1
    def __sub__(self, other): return self + -other
    def __rsub__(self, other): return -self + other
    def __truediv__(self, other): return self * other ** -1

    def backward(self):
        order, seen = [], set()
        def visit(node):
            if node not in seen:
                seen.add(node)
                for parent in node.parents: visit(parent)
                order.append(node)
        visit(self)
        self.grad = 1.0
        for node in reversed(order): node.push()
"""
PREORDER = "order.insert(0, node)\n                for parent in set(node.parents): visit(parent)"
POSTORDER = "for parent in node.parents: visit(parent)\n                order.append(node)"


def engine(old="", new=""):
    assert old in ENGINE
    exec(ENGINE.replace(old, new), names := {})
    return names["Number"]


@pytest.mark.parametrize(
    "old, new, expression, fault, words",
    [
        ("+= other.data * out", "+= self.data * out", "a * b", "derivative", "wrong operand"),
        ("1 - t * t", "1 + t * t", "a.tanh()", "derivative", "derivative of tanh"),
        ("1 - t * t", "1 - math.tanh(t) ** 2", "a.tanh()", "derivative", "of the output"),
        ("n * self.data ** (n", "self.data ** (n", "a ** 2", "derivative", "exponent"),
        ("self.data > 0", "1", "a.relu()", "derivative", "derivative of relu"),
        ("return -self + other", "return self - other", "2 - a", "value", "forward pass"),
        ("math.exp(self.data), m", "math.exp(self), m", "a.exp()", "error", "TypeError"),
        ("self.grad = 1.0", "pass", "a + b", "seed", "output's .grad to 1"),
        ("+= slope * out.grad", "+= slope", "(a ** 2) * c", "upstream", "output's .grad"),
        ("+= out.grad  # right", "= out.grad", "a + a", "overwritten", "overwritten in +"),
        ("+= out.grad  # left", "= out.grad", "(a + b) + a", "overwritten", "overwritten in +"),
        ("+= self.data * out", "= self.data * out", "a * a", "overwritten", "overwritten in *"),
        ("+= slope * out", "= slope * out", "(a ** 2) + a", "overwritten", "overwritten in **"),
        ("(data, (self,))", "(data)", "h = a * c; h ** 2", "unlinked", "result of ** must"),
        ("* other.data, (self, other)", "* other.data", "(a + b) * c", "unlinked", "of * must"),
        ("+ other.data, (self, other)", "+ other.data", "a + b + c", "unlinked", "of + must"),
        ("reversed(order)", "order", "a + b + c", "order", "order is wrong"),
        ("if node not in seen", "if True", "h = a * b; h + h", "order", "once"),
        (
            "node not in seen",
            "node.data not in [x.data for x in seen]",
            "a * c + b * c",
            "order",
            "once",
        ),
        (POSTORDER, PREORDER, "h = a * b; h + h * c", "order", "after all the nodes"),
    ],
)
def test_each_planted_bug_is_found_and_named(old, new, expression, fault, words):
    marks = mark_engine(engine(old, new))
    assert (marks.ok, marks.first_error, marks.slips[expression]) == (False, expression, fault)
    assert set(marks.slips.values()) == {fault}
    assert words in str(marks) and 0 <= marks.score < 1 and "<svg" in marks.draw().svg()


def test_an_engine_earns_nothing_for_what_fails():
    assert mark_engine(engine("node.push()", "pass")).score < 0.1


def test_right_engines_pass_with_what_they_have():
    early = engine("other = other if isinstance(other, Number) else Number(other)", "pass")
    for name in "__neg__", "__sub__", "__rsub__":
        delattr(early, name)
    for cls in engine(), early, Value:
        marks = mark_engine(cls)
        assert (marks.ok, marks.score) == (True, 1) and "<svg" in marks.draw().svg()
    assert "lacks them: a + 2" in str(mark_engine(early))
    assert "すべて正解" in str(mark_engine(engine(), language="ja"))
    with pytest.raises(TypeError, match="needs backward"):
        mark_engine(float)


@pytest.mark.peers
def test_micrograd_passes():
    from micrograd.engine import Value

    assert mark_engine(Value).ok
