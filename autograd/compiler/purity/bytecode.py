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
CLASS_TESTS = {"type", "isinstance", "__class__", "is_", "is_not"}


@dataclass
class Mentions:
    """A chain is a variable and the attributes that follow it, such as ("np", "random", "rand")."""

    global_chains: list[list[str]] = field(default_factory=list)
    enclosing_chains: list[list[str]] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    """Those that are in no chain."""
    strings: set[str] = field(default_factory=set)
    imports: bool = False
    assigns: bool = False
    """To an attribute, or to a variable outside the function."""
    asks_identity: bool = False
    """Whether it asks which object something is, or of which class, other than with `is None`."""
    asks_about_a_comparison: bool = False
    """Whether it asks that of a variable in which it has stored a comparison."""


@lru_cache(4096)
def mentions(code: CodeType) -> Mentions:
    found, chain, lines = Mentions(), None, list(dis.get_instructions(code))
    only_looks = False  # Inside isinstance(…) or super(…), where a class is named but not called
    looked_at: list[list[str]] = []
    _find_identity_tests(lines, found)
    for line in lines:
        if line.opname in CALLS or "NULL" in line.argrepr:
            only_looks = False
        only_looks |= line.opname in GLOBAL and line.argval in ("isinstance", "issubclass", "super")
        if line.is_jump_target:  # As in (a if c else b).x, where x may belong to either
            chain = None
        if line.opname == "EXTENDED_ARG":
            continue
        if chain is not None and line.opname in ATTRIBUTE:
            chain.append(line.argval)
            continue
        chain = None
        if line.opname.startswith(("STORE_", "DELETE_")):
            found.assigns |= line.opcode in dis.hasname or line.argval in code.co_freevars
        if line.opname in GLOBAL:
            found.global_chains.append(chain := [line.argval])
        elif line.opname in ENCLOSING and line.argval in code.co_freevars:
            found.enclosing_chains.append(chain := [line.argval])
        elif line.opname == "IMPORT_NAME":
            found.imports = True
        elif line.opname == "MATCH_CLASS":
            found.attributes.add("getattr")
        elif line.opcode in dis.hasname:
            found.attributes.add(line.argval)
        if chain and only_looks:
            looked_at.append(chain)
    for chain in looked_at:
        chain += ["__name__"] * (len(chain) == 1)

    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = mentions(constant)
            found.global_chains += inner.global_chains
            for inner_chain in inner.enclosing_chains:
                if inner_chain[0] in code.co_freevars:
                    found.enclosing_chains.append(inner_chain)
                else:
                    found.attributes.update(inner_chain[1:])
            found.attributes |= inner.attributes
            found.strings |= inner.strings
            found.imports |= inner.imports
            found.assigns |= inner.assigns
            found.asks_identity |= inner.asks_identity
            found.asks_about_a_comparison |= inner.asks_about_a_comparison
        else:
            items = constant if isinstance(constant, tuple) else [constant]
            found.strings.update(item for item in items if isinstance(item, str))
    return found


def _find_identity_tests(lines: list[dis.Instruction], found: Mentions) -> None:
    def variables(line: dis.Instruction) -> tuple[object, ...]:
        if line.opcode not in (*dis.haslocal, *dis.hasfree):
            return ()
        return line.argval if isinstance(line.argval, tuple) else (line.argval,)

    stores = [b for a, b in pairwise(lines) if a.opname == "COMPARE_OP" and "STORE" in b.opname]
    comparisons = {variables(line)[0] for line in stores if variables(line)}
    for i, line in enumerate(lines):
        if line.opname == "IS_OP" and lines[i - 1].argrepr != "None":
            operands = lines[i - 2 : i]
        elif line.opname == "MATCH_CLASS":
            operands = lines[max(i - 4, 0) : i]
        elif line.opcode in dis.hasname and line.argval in CLASS_TESTS:
            operands = lines[i - 1 : i + 2]
        else:
            continue
        found.asks_identity = True
        found.asks_about_a_comparison |= any(comparisons & {*variables(x)} for x in operands)
