"""The page that steps through backpropagation. Every number on it is worked out here."""

import html
import json
from importlib.resources import files
from string import Template
from typing import Any

from autograd.inspection.paths import how_many, largest_paths
from autograd.inspection.printing import digits
from autograd.inspection.scene import Scene
from autograd.inspection.views import Edge
from autograd.value import Value

MOST_PATHS = 5


def page(scene: Scene, svg: str) -> str:
    def asset(name: str) -> str:
        return files("autograd.inspection").joinpath(name).read_text("utf-8")

    story = _Story(scene)
    data = {
        "steps": story.forward() + story.backward(),
        "boxes": {story.ids[box]: story.details(box) for box in scene.boxes},
    }
    return Template(asset("page.html")).substitute(
        title=html.escape(scene.title()),
        style=asset("page.css"),
        script=asset("page.js"),
        picture=svg[svg.index("<svg") :],
        data=json.dumps(data).replace("<", "\\u003c"),
    )


class _Story:
    """A step says what to write out, what to point at, and which numbers in the boxes change."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.names = scene, scene.names
        self.number, self.gradient = scene.snapshot.number, scene.snapshot.gradient
        self.ids, self.arrows = scene.ids, scene.arrows_into

    def forward(self) -> list[dict[str, Any]]:
        leaves = [box for box in self.scene.boxes if box.operation is None]
        given = ",  ".join(f"{self.names[box]} = {digits(self.number[box])}" for box in leaves)
        steps = [self._step("The given numbers", [given], None, values=leaves)]
        for box in self.scene.boxes:
            if box.operation is not None:
                title = f"Forward: compute {self.names[box]}"
                steps.append(self._step(title, self._arithmetic(box), box, values=[box]))
        return steps

    def backward(self) -> list[dict[str, Any]]:
        scene, output = self.scene, self.scene.output
        sums = dict.fromkeys(scene.boxes, 0.0) | {output: 1.0}
        start = [f"{scene.gradient_name(output)} = 1", "Every other gradient starts at 0."]
        steps = [self._step("Backward: start at the output", start, None, gradients=sums)]
        for box in reversed(scene.boxes):
            name = self.names[box]
            if box in scene.from_folded:
                line = self._add(sums, box, scene.from_folded[box], digits(scene.from_folded[box]))
                title = f"Backward: the folded nodes add to {name}"
                steps.append(self._step(title, [line], None, gradients={box: sums[box]}))
            if edges := self.arrows[box].values():
                lines = [f"{scene.gradient_name(box)} = {digits(self.gradient[box])} is complete."]
                lines += [self._add(sums, e.source, scene.share(e), self._times(e)) for e in edges]
                changed = {edge.source: sums[edge.source] for edge in edges}
                steps.append(self._step(f"Backward: through {name}", lines, box, gradients=changed))
        ending = [scene.title(), "Click a box to see where its gradient comes from."]
        final = {box: self.gradient[box] for box in scene.boxes}
        return [*steps, self._step("Every gradient is complete", ending, None, gradients=final)]

    def details(self, box: Value) -> dict[str, Any]:
        scene, names = self.scene, self.names
        outgoing = [edge for edge in scene.edges if edge.source is box]
        shares = [
            f"from {names[edge.target]}: {self._times(edge)} = {digits(scene.share(edge))}"
            for edge in outgoing
        ]
        if box in scene.from_folded:
            shares.append(f"from folded nodes: {digits(scene.from_folded[box])}")
        locals_ = [
            f"∂{names[box]}/∂{names[edge.source]} = {digits(edge.factor)}"
            for edge in self.arrows[box].values()
        ]
        sections = {
            "Value": self._arithmetic(box),
            "Local derivatives": locals_,
            "Gradient": [*shares, f"{scene.gradient_name(box)} = {digits(self.gradient[box])}"],
            f"Paths to {names[scene.output]}": self._paths(box),
        }
        return {"name": names[box], "sections": [item for item in sections.items() if item[1]]}

    def _paths(self, box: Value) -> list[str]:
        scene = self.scene
        if box is scene.output:
            return []
        paths, count = largest_paths(
            scene.boxes,
            lambda node: list(self.arrows[node].values()),
            scene.output,
            box,
            MOST_PATHS,
        )
        lines = [
            f"{' ← '.join(self.names[node] for node in path.nodes)}: "
            f"{' × '.join(map(digits, path.factors))} = {digits(path.product)}"
            for path in paths
        ]
        rest = self.gradient[box] - sum(path.product for path in paths)
        if scene.is_folded and abs(rest) > 1e-9 * abs(self.gradient[box]):
            lines.append(f"all other paths: {digits(rest)}")
        elif count > len(paths):
            lines.append(f"{how_many(count - len(paths), 'smaller path')}: {digits(rest)}")
        return lines

    def _arithmetic(self, box: Value) -> list[str]:
        snapshot = self.scene.snapshot
        forms = [digits(self.number[box])]
        if box.operation is not None:
            forms[:0] = snapshot.formula(box).text, snapshot.formula(box, with_numbers=True).text
        return [f"{self.names[box]} = {form}" for form in dict.fromkeys(forms)]

    def _times(self, edge: Edge) -> str:
        return f"{digits(self.gradient[edge.target])} × {digits(edge.factor)}"

    def _add(self, sums: dict[Value, float], box: Value, share: float, working: str) -> str:
        before = digits(sums[box])
        sums[box] += share
        return f"{self.scene.gradient_name(box)} = {before} + {working} = {digits(sums[box])}"

    def _step(
        self, title: str, lines: list[str], box: Value | None, values: Any = (), gradients: Any = ()
    ) -> dict[str, Any]:
        numbers = {f"{self.ids[node]}-value": digits(self.number[node]) for node in values}
        numbers |= {f"{self.ids[node]}-grad": digits(gradients[node]) for node in gradients}
        focus = [] if box is None else [self.ids[box], *self.arrows[box]]
        sources = [] if box is None else [self.ids[e.source] for e in self.arrows[box].values()]
        return {"title": title, "lines": lines, "focus": focus + sources, "numbers": numbers}
