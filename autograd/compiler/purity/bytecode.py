"""Which variables and attributes a function's code mentions, on any of its branches."""

import dis
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from types import CodeType

GLOBAL = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS", "STORE_GLOBAL", "DELETE_GLOBAL"}
ENCLOSING = {"LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"}
CALLS = {"CALL", "CALL_KW", "CALL_FUNCTION_EX", "PUSH_NULL", "LOAD_METHOD"}
ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD"}
IDENTITY_TESTS = {"type", "isinstance", "__class__", "is_", "is_not"}

Chain = list[str]
"""A variable and the attributes that follow it, such as ["np", "random", "rand"]."""


@dataclass
class Mentions:
    """What a function mentions, together with the functions that are defined inside it."""

    global_chains: list[Chain] = field(default_factory=list)
    enclosing_chains: list[Chain] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    """The attributes that are in no chain."""
    strings: set[str] = field(default_factory=set)
    imports: bool = False
    assigns: bool = False
    """Whether the code assigns to an attribute, or to a variable outside the function."""
    asks_identity: bool = False
    """Whether the code asks which object something is, or of which class, except by `is None`."""
    asks_about_a_comparison: bool = False
    """Whether the code asks that of a variable in which it has stored a comparison."""


@lru_cache(4096)
def mentions(code: CodeType) -> Mentions:
    found = Mentions()
    _read(code, set(code.co_freevars), found)
    return found


def _read(code: CodeType, enclosing: set[str], found: Mentions) -> None:
    """Add to `found`. The variables in `enclosing` come from outside the outermost function."""
    steps = list(dis.get_instructions(code))
    _find_names(steps, enclosing, found)
    _find_identity_tests(steps, found)
    for step in steps:
        if step.opname.startswith(("STORE_", "DELETE_")):
            found.assigns |= step.opcode in dis.hasname or step.argval in code.co_freevars
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            _read(constant, enclosing.intersection(constant.co_freevars), found)
        items = constant if isinstance(constant, tuple) else [constant]
        found.strings.update(item for item in items if isinstance(item, str))


def _find_names(steps: list[dis.Instruction], enclosing: set[str], found: Mentions) -> None:
    chain: Chain = []
    # Inside isinstance(…) or super(…), a class is named but not called.
    in_class_test = False
    not_called: list[Chain] = []
    for step in steps:
        opname = step.opname
        name = step.argval
        if opname in CALLS or "NULL" in step.argrepr:
            in_class_test = False
        if step.is_jump_target:  # In (a if c else b).x, the x may belong to either.
            chain = []
        if opname == "EXTENDED_ARG":
            continue
        if chain and opname in ATTRIBUTE:
            chain.append(name)
            continue

        chain = []
        if opname in GLOBAL:
            chain = [name]
            found.global_chains.append(chain)
            in_class_test |= name in ("isinstance", "issubclass", "super")
        elif opname in ENCLOSING and name in enclosing:
            chain = [name]
            found.enclosing_chains.append(chain)
        elif opname == "IMPORT_NAME":
            found.imports = True
        elif opname == "MATCH_CLASS":  # A class pattern may read any attribute.
            found.attributes.add("getattr")
        elif step.opcode in dis.hasname:
            found.attributes.add(name)
        if in_class_test:
            not_called.append(chain)

    # A chain that ends at a class would count as a call of it, so add a harmless attribute.
    for chain in not_called:
        if len(chain) == 1:
            chain.append("__name__")


def _find_identity_tests(steps: list[dis.Instruction], found: Mentions) -> None:
    comparisons: set[str] = set()  # The variables in which a comparison is stored
    for previous, step in pairwise(steps):
        if previous.opname == "COMPARE_OP" and "STORE" in step.opname:
            comparisons.update(_variables(step)[:1])
    for i, step in enumerate(steps):
        if step.opname == "IS_OP" and steps[i - 1].argrepr != "None":
            operands = steps[i - 2 : i]
        elif step.opname == "MATCH_CLASS":
            operands = steps[:i][-4:]
        elif step.opcode in dis.hasname and step.argval in IDENTITY_TESTS:
            operands = steps[i - 1 : i + 2]
        else:
            continue
        found.asks_identity = True
        for operand in operands:
            if comparisons.intersection(_variables(operand)):
                found.asks_about_a_comparison = True


def _variables(step: dis.Instruction) -> tuple[str, ...]:
    """The local or enclosing variables that a step uses. Since Python 3.13 there may be two."""
    if step.opcode not in dis.haslocal + dis.hasfree:
        return ()
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)
