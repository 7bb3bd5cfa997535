"""`Marks`: the result of `mark` and of `mark_engine`."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field

from autograd.notation.language import Catalogue
from autograd.pictures.picture import Picture

SIGNS = {"right": "✓", "follows": "→", "wrong": "✗"}


@dataclass(repr=False)
class Marks:
    """A verdict on each step. Print this object to read them all.

    A step that "follows" is right, given the earlier answers, and gets its mark.
    """

    _say: Catalogue
    _draw: Callable[[], Picture]
    _earning: Container[str] = ("right", "follows")
    """The verdicts that count towards the score."""
    verdicts: dict[str, str] = field(default_factory=dict)
    slips: dict[str, str] = field(default_factory=dict)
    """The kind of mistake, for each wrong answer that one explains."""
    _sentences: dict[str, str] = field(default_factory=dict)
    """The sentence that describes each of those slips."""
    _lines: dict[str, str] = field(default_factory=dict)
    """What is printed about each step."""
    _footnote: str = ""

    @property
    def first_error(self) -> str | None:
        for name, verdict in self.verdicts.items():
            if verdict == "wrong":
                return name
        return None

    @property
    def ok(self) -> bool:
        return self.first_error is None

    @property
    def score(self) -> float:
        return self._count(self._earning) / len(self.verdicts)

    def _count(self, verdicts: Container[str]) -> int:
        return sum(verdict in verdicts for verdict in self.verdicts.values())

    def draw(self) -> Picture:
        return self._draw()

    def summary(self) -> str:
        if self.ok:
            return self._say("all_right", len(self.verdicts))
        earned = self._count(self._earning)
        text = self._say("score", len(self.verdicts), earned=earned, name=self.first_error)
        following = earned - self._count(["right"])
        if following:
            text += " " + self._say("carried", following, earned=earned)
        return text

    def __str__(self) -> str:
        lines = [f"{SIGNS[verdict]} {self._lines[name]}" for name, verdict in self.verdicts.items()]
        if self._footnote:
            lines += ["", self._footnote]
        return "\n".join([self.summary(), "", *lines])

    __repr__ = __str__
