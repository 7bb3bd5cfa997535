"""Writing mathematics and sentences, as text and as LaTeX. Nothing here knows about graphs.

latex      any text, escaped for LaTeX
printing   formulas, names and numbers
equations  equations, laid out in lines and blocks
language   every sentence that is shown, from the catalogues in messages/
"""
