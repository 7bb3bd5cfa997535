"""One HTML file from a page's markup, its style sheet, its JavaScript modules and its data."""

import html
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from autograd.answers import reading
from autograd.notation.language import Catalogue, Language
from autograd.pages.script import literal

HERE = Path(__file__).parent
IMPORT = re.compile(r'(?m)^import [^;]*"(.+)";\n')


@dataclass(frozen=True)
class Page:
    """A page that works offline. It shows itself in Jupyter."""

    html: str = field(repr=False)
    language: Language = "en"

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".html":
            raise ValueError(f"cannot save {path}: end its name in .html")
        Path(path).write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        # An untrusted notebook drops the frame and the style, which leaves the sentence showing.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts allow-downloads" '
            'title="hanagrad" style="width: 100%; height: 720px; border: 0"></iframe>'
            "<style>.hanagrad-untrusted { display: none }</style>"
            f'<p class="hanagrad-untrusted">{Catalogue(self.language)("untrusted")}</p>'
        )


def document(
    markup: Path, say: Catalogue, title: str, data: dict[str, object], **parts: str
) -> Page:
    """`markup` has a .css and a .js file beside it, and blanks for messages and further `parts`."""
    texts = {key: html.escape(text) for key, text in say.messages.items()}
    styles = HERE / "base.css", markup.with_suffix(".css")
    data = data | {
        "messages": list(say.messages.items()),
        "replaced": [[a, re.sub(r"\\(\d)", r"$\1", b)] for a, b in reading.REPLACED],
        "number": reading.NUMBER,
    }
    page = Template((HERE / "base.html").read_text("utf-8")).substitute(
        language=say.language,
        title=html.escape(title),
        body=Template(markup.read_text("utf-8")).substitute(texts, **parts),
        style=f"<style>{''.join(path.read_text('utf-8') for path in styles)}</style>",
        data=f"<script>const data = {literal(data)};</script>",
        script=f'<script type="module">{_joined(markup.with_suffix(".js"), set())}</script>',
    )
    return Page(page, say.language)


def _joined(module: Path, seen: set[Path]) -> str:
    """The module, with each one that it imports written out in place. They share one scope."""
    if module.resolve() in seen:
        return ""
    seen.add(module.resolve())
    text = module.read_text("utf-8")
    return IMPORT.sub(lambda found: _joined(module.parent / found[1], seen), text)
