"""The page that steps through backpropagation. Every number on it is worked out here."""

import html
import json
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from string import Template

from autograd.inspection.account import distinct
from autograd.inspection.paths import largest_paths
from autograd.inspection.printing import Printed, digits, faithful, numeral, product_of, sum_of
from autograd.inspection.scene import Scene
from autograd.inspection.views import Edge
from autograd.value import Value

MOST_PATHS = 5
Step = dict[str, object]


def page(scene: Scene, svg: str) -> str:
    def asset(name: str) -> str:
        return files("autograd.inspection").joinpath(name).read_text("utf-8")

    story, say = _Story(scene), scene.say
    data = {
        "steps": story.forward() + (story.backward() if scene.show == "all" else []),
        "boxes": {scene.ids[box]: story.details(box) for box in scene.boxes},
        "words": {key: say(key) for key in ("play", "pause")},
    }
    return Template(asset("page.html")).substitute(
        {key: html.escape(text) for key, text in say.messages.items()},
        language=say.language,
        title=html.escape(scene.title()),
        style=asset("page.css"),
        script=asset("page.js"),
        picture=svg[svg.index("<svg") :],
        data=json.dumps(data).replace("<", "\\u003c"),
    )


class _Story:
    """A step says what to write out, what to point at, and which numbers in the boxes change."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.account, self.say = scene, scene.account, scene.say
        self.names, self.ids, self.arrows = scene.names, scene.ids, scene.arrows_into
        self.gradient = scene.account.gradient

    def forward(self) -> list[Step]:
        leaves = [box for box in self.scene.boxes if not box.operation]
        given = ",  ".join(self._arithmetic(box)[0] for box in leaves)
        steps = [self._step(self.say("step_given"), [given], None, values=leaves)]
        for box in self.scene.boxes if self.scene.show != "given" else ():
            if box.operation:
                title = self.say("step_forward", name=self.names[box])
                steps.append(self._step(title, self._arithmetic(box), box, values=[box]))
        return steps

    def backward(self) -> list[Step]:
        scene, say = self.scene, self.say
        sums = dict.fromkeys(scene.boxes, 0.0) | {scene.output: 1.0}
        start = [self._gradient_of(scene.output), say("starts_at_zero")]
        steps = [self._step(say("step_start"), start, None, gradients=sums)]
        for box in reversed(scene.boxes):
            name = self.names[box]
            if box in scene.from_folded:
                lines = [self._add(sums, box, [scene.from_folded[box]], scene.from_folded[box])]
                title = say("step_folded", name=name)
                steps.append(self._step(title, lines, None, gradients={box: sums[box]}))
            if edges := self.arrows[box].values():
                lines = [say("is_complete", equation=self._gradient_of(box))]
                for edge in edges:
                    factors = [self.gradient[box], edge.factor]
                    lines.append(self._add(sums, edge.source, factors, self.account.share(edge)))
                title, changed = (
                    say("step_backward", name=name),
                    {e.source: sums[e.source] for e in edges},
                )
                steps.append(self._step(title, lines, box, gradients=changed))
        ending, final = [scene.title(), say("click_a_box")], {x: self.gradient[x] for x in sums}
        return [*steps, self._step(say("step_end"), ending, None, gradients=final)]

    def details(self, box: Value) -> dict[str, object]:
        scene, say = self.scene, self.say
        sections = {say("its_value"): self._arithmetic(box)}
        if scene.show == "all":
            shares = [
                say("from_node", name=self.names[edge.target], working=self._share(edge))
                for edge in scene.edges
                if edge.source is box
            ]
            if box in scene.from_folded:
                shares.append(say("from_folded", share=digits(scene.from_folded[box])))
            sections[say("its_locals")] = self._locals(box)
            sections[say("its_gradient")] = [*shares, self._gradient_of(box)]
            sections[say("its_paths", name=self.names[scene.output])] = self._paths(box)
        return {"name": self.names[box], "sections": [x for x in sections.items() if x[1]]}

    def _locals(self, box: Value) -> list[str]:
        view, drawn = self.scene.whole, {edge.source for edge in self.arrows[box].values()}
        return [
            f"{self.account.factor_name(edge, view).text} = {digits(edge.factor)}"
            for edge in view.merged_edges(box)
            if edge.source in drawn
        ]

    def _paths(self, box: Value) -> list[str]:
        scene = self.scene
        if box is scene.output:
            return []
        paths, count = largest_paths(
            scene.boxes, lambda x: list(self.arrows[x].values()), scene.output, box, MOST_PATHS
        )
        lines = [
            f"{' ← '.join(self.names[node] for node in path.nodes)}: "
            + _worked(partial(_times, path.factors), path.product)
            for path in paths
        ]
        rest = self.gradient[box] - sum(path.product for path in paths)
        if scene.is_folded and abs(rest) > 1e-9 * abs(self.gradient[box]):
            lines.append(f"{self.say('other_paths')}: {digits(rest)}")
        elif count > len(paths):
            lines.append(f"{self.say('smaller_paths', count - len(paths))}: {digits(rest)}")
        return lines

    def _arithmetic(self, box: Value) -> list[str]:
        name, *forms = self.account.equation(box, self.scene.labelled)
        shown = forms[:1] if self.scene.show == "given" else forms
        return [f"{name.text} = {form.text}" for form in shown]

    def _gradient_of(self, box: Value) -> str:
        return f"{self.account.gradient_name(box).text} = {digits(self.gradient[box])}"

    def _share(self, edge: Edge) -> str:
        factors = self.gradient[edge.target], edge.factor
        return _worked(partial(_times, factors), self.account.share(edge))

    def _add(self, sums: dict[Value, float], box: Value, factors: list[float], share: float) -> str:
        before, sums[box] = sums[box], sums[box] + share
        working = _worked(lambda: sum_of([numeral(before), _times(factors)]), sums[box])
        return f"{self.say('so_far', gradient=self.account.gradient_name(box).text)}: {working}"

    def _step(
        self,
        title: str,
        lines: list[str],
        box: Value | None,
        values: Sequence[Value] = (),
        gradients: dict[Value, float] | None = None,
    ) -> Step:
        numbers = {f"{self.ids[node]}-value": digits(node.data) for node in values}
        numbers |= {f"{self.ids[node]}-grad": digits(x) for node, x in (gradients or {}).items()}
        focus = [] if box is None else [self.ids[box], *self.arrows[box]]
        sources = [] if box is None else [self.ids[e.source] for e in self.arrows[box].values()]
        return {"title": title, "lines": lines, "focus": focus + sources, "numbers": numbers}


def _times(factors: Sequence[float]) -> Printed:
    return product_of(list(map(numeral, factors)))


def _worked(write: Callable[[], Printed], result: float) -> str:
    return " = ".join(form.text for form in distinct([faithful(write, result), numeral(result)]))
