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
IMPORT = re.compile(r'(?m)^import [^;]*"(.+)";\n')  # An import statement of JavaScript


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
    markup: Path, say: Catalogue, title: str, data: dict[str, object], picture: str = ""
) -> Page:
    """Build the page whose body is the file `markup`, which has a .css and a .js file beside it.

    In the markup, $picture stands for `picture`, and any other $name for a message of the
    catalogue. The page's scripts find `data` in a variable of that name.
    """
    messages = {key: html.escape(text) for key, text in say.messages.items()}
    style = _read(HERE / "base.css") + _read(markup.with_suffix(".css"))
    script = _with_imports(markup.with_suffix(".js"), set())
    data = data | {
        "messages": list(say.messages.items()),
        # Where Python writes \1 for a group of a pattern, JavaScript writes $1.
        "replaced": [(old, new.replace("\\", "$")) for old, new in reading.REPLACEMENTS],
        "number": reading.NUMBER,
    }
    page = Template(_read(HERE / "base.html")).substitute(
        language=say.language,
        title=html.escape(title),
        body=Template(_read(markup)).substitute(messages, picture=picture),
        style=f"<style>{style}</style>",
        data=f"<script>const data = {literal(data)};</script>",
        script=f'<script type="module">{script}</script>',
    )
    return Page(page, say.language)


def _with_imports(module: Path, included: set[Path]) -> str:
    """The module's text, with each module that it imports written out once. All share one scope."""
    if module.resolve() in included:
        return ""
    included.add(module.resolve())
    text = _read(module)
    return IMPORT.sub(lambda match: _with_imports(module.parent / match[1], included), text)


def _read(path: Path) -> str:
    return path.read_text("utf-8")
