"""Following the attributes that an object holds itself, in its `__dict__` or its slots."""

from types import MemberDescriptorType

from autograd.compiler.purity.kinds import is_unknown, users_classes
from autograd.compiler.purity.search import Search


def follow_attributes(search: Search, path: str, item: object) -> None:
    if item is search.moving:
        _follow_steady_attributes(search, path, vars(item))
        return
    attributes: dict[str, object] = {}
    if hasattr(item, "__dict__"):
        attributes |= vars(item)
        search.state.watch_container(path, vars(item))
    for base in users_classes(type(item)):
        for name, slot in vars(base).items():
            if isinstance(slot, MemberDescriptorType):
                attributes[name] = search.state.watch_variable(f"{path}.{name}", item, name)
    for name, part in attributes.items():
        if callable(part) or not is_unknown(type(part)):
            search.follow(f"{path}.{name}", part)
        else:  # This may be a random generator that only `__init__` used.
            search.follow_if_mentioned(name, f"{path}.{name}", part)


def _follow_steady_attributes(search: Search, path: str, attributes: dict[str, object]) -> None:
    """Watch the attributes of `search.moving` one by one, leaving out those that will change."""

    def follow(name: str) -> None:
        if name not in search.moving_parts:
            search.follow_variable(f"{path}.{name}", attributes, name)

    search.distrust_if_mentioned(search.moving_parts, path, "changes while training runs")
    for name in sorted(attributes):
        follow(name)
    search.on_mention(follow)  # An attribute that is missing now may be set later.
