"""An explanation as a whole document, to typeset or to print."""

import html

from autograd.notation.equations import LATEX_SIGNS, TEXT_SIGNS, Block
from autograd.notation.latex import in_text_mode
from autograd.notation.printing import words

# This document class sets Japanese under pdfLaTeX, LuaLaTeX, XeLaTeX and upLaTeX alike.
JAPANESE = r"\documentclass[a4paper,autodetect-engine,dvi=dvipdfmx,ja=standard]{bxjsarticle}"
ENGLISH = r"\documentclass[a4paper]{article}\usepackage[margin=2cm]{geometry}"
# Each line is a paragraph, so that it can break at a sign, and the page after any line.
PREAMBLE = r"""
\usepackage{amsmath}
\setlength{\parindent}{0pt}\setlength{\parskip}{1.1ex}\setlength{\lineskip}{0.7ex}
\newcommand{\step}[2]{\par\hangindent=8em\hangafter=1
  \sbox0{$\displaystyle #1$}\makebox[\ifdim\wd0>7em\wd0\else7em\fi][r]{\usebox0}%
  $\displaystyle{}#2$}
\begin{document}\raggedright
"""
STYLE = """
body { font: 11pt/1.45 Helvetica, Arial, sans-serif; margin: 1.5em }
h2 { font-size: 1.1em; margin: 1.1em 0 0.3em; break-after: avoid }
td { padding: 0.1em 0.15em; vertical-align: top; overflow-wrap: anywhere }
td:not(:last-child) { text-align: right; white-space: nowrap }
tr { break-inside: avoid }
@page { margin: 15mm }
"""


def as_tex(blocks: list[Block], notes: list[str]) -> str:
    parts = []
    for heading, lines in blocks:
        parts.append(
            rf"\subsection*{{{in_text_mode(words(heading).text)}}}" if heading else r"\medskip"
        )
        for left, sign, right in lines:
            parts.append(rf"\step{{{left.latex}}}{{{LATEX_SIGNS[sign]} {right.latex}}}")
    parts.append(r"\medskip")
    parts += [in_text_mode(words(note).text) for note in notes]
    body = "\n\n".join(parts)
    is_japanese = any("\u3000" <= c <= "\uffef" for c in body)
    return f"{JAPANESE if is_japanese else ENGLISH}{PREAMBLE}{body}\n\\end{{document}}\n"


def as_html(blocks: list[Block], notes: list[str], title: str, language: str) -> str:
    parts = [
        "<!DOCTYPE html>",
        f'<html lang="{language}"><meta charset="utf-8">'
        f"<title>{html.escape(title)}</title><style>{STYLE}</style>",
    ]
    for heading, lines in blocks:
        if heading:
            parts.append(f"<h2>{html.escape(heading)}</h2>")
        parts.append("<table>")
        for left, sign, right in lines:
            parts.append(
                f"<tr><td>{html.escape(left.text)}</td><td>{TEXT_SIGNS[sign]}</td>"
                f"<td>{html.escape(right.text)}</td></tr>"
            )
        parts.append("</table>")
    parts += [f"<p>{html.escape(note)}</p>" for note in notes]
    return "\n".join(parts) + "\n</html>\n"
