"""An explanation as a whole document, to typeset or to print."""

import html

from autograd.notation.equations import LATEX_SIGNS, TEXT_SIGNS, Block
from autograd.notation.printing import words

# This class sets Japanese under pdfLaTeX, LuaLaTeX, XeLaTeX and upLaTeX alike.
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
        parts.append(rf"\subsection*{{{_prose(heading)}}}" if heading else r"\medskip")
        parts += [rf"\step{{{a.latex}}}{{{LATEX_SIGNS[sign]} {b.latex}}}" for a, sign, b in lines]
    body = "\n\n".join([*parts, r"\medskip", *map(_prose, notes)])
    is_japanese = any("\u3000" <= c <= "\uffef" for c in body)
    return f"{JAPANESE if is_japanese else ENGLISH}{PREAMBLE}{body}\n\\end{{document}}\n"


def _prose(text: str) -> str:
    """Text whose lines can break. Only its signs are mathematics."""
    pieces = words(text).latex.split(r"\text{")
    rest = (piece.partition("}") for piece in pieces[1:])
    return _math(pieces[0]) + "".join(plain + _math(signs) for plain, _, signs in rest)


def _math(latex: str) -> str:
    return f"${latex}$" if latex else ""


def as_html(blocks: list[Block], notes: list[str], title: str, language: str) -> str:
    parts = []
    for heading, lines in blocks:
        cells = ([a.text, TEXT_SIGNS[sign], b.text] for a, sign, b in lines)
        rows = ("".join(f"<td>{html.escape(text)}</td>" for text in row) for row in cells)
        parts += [f"<h2>{html.escape(heading)}</h2>"] * bool(heading)
        parts += ["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"]
    parts += [f"<p>{html.escape(note)}</p>" for note in notes]
    head = f'<meta charset="utf-8"><title>{html.escape(title)}</title><style>{STYLE}</style>'
    return f'<!DOCTYPE html>\n<html lang="{language}">{head}\n' + "\n".join(parts) + "\n</html>\n"
