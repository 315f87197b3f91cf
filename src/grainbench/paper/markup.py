"""Typeset a table in LaTeX or Markdown. Users' text is escaped, so it is never read as markup."""

import re
from collections.abc import Iterator

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from grainbench.paper.table import Block, Row, Table

_LINES_PER_PAGE = 32  # a LaTeX float cannot break across pages
# These spellings need no extra package or font. [ and * are braced because, at the start of a row, LaTeX
# would read them as part of the preceding line break.
_SPELLINGS = {
    **{"²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}", "−": r"\ensuremath{-}", "–": "--"},
    **{"†": r"\ensuremath{\dagger}", "‡": r"\ensuremath{\ddagger}", "§": r"\ensuremath{\mathsection}"},
    "¶": r"\ensuremath{\mathparagraph}",
    **{"[": "{[}", "]": "{]}", "*": "{*}", "|": r"\textbar{}", "`": r"\`{}", "@": "{@}"},
}
_IN_FIGURES = str.maketrans({"−": "$-$", "+": "$+$", "–": "--", "_": r"\_"})
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(letter): code for letter, code in _SPELLINGS.items()}),
        "defaults",
    ],
    unknown_char_warning=False,  # such a letter is left for XeLaTeX or LuaLaTeX
)


def latex_text(text: str) -> str:
    # Two hyphens would join into a dash.
    return "{}".join(map(_ENCODER.unicode_to_latex, re.split(r"(?<=-)(?=-)", " ".join(text.split()))))


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text)


def as_latex(table: Table) -> str:
    lines = [r"% Needs \usepackage{booktabs}"]
    for page, blocks in enumerate(_pages(table.blocks)):
        caption = f"{table.subject}, continued." if page else table.caption
        marks = {mark for block in blocks for row in block.rows for mark in row.marks}
        notes = [_raised(mark) + latex_text(note) for mark, note in table.notes.items() if mark in marks]
        lines += [
            *(r"\begin{table}", r"\centering\small"),
            rf"\caption{{{' '.join([latex_text(caption).replace(' n ', ' $n$ '), *notes])}}}",
            rf"\label{{tab:{table.label}{f'-{page + 1}' if page else ''}}}",
            *(r"\smallskip", rf"\begin{{tabular}}{{{table.alignment}}}", r"\toprule"),
            " & ".join("$n$" if column == "n" else latex_text(column) for column in table.columns) + r" \\",
        ]
        for block in blocks:
            heading = rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{latex_text(block.heading)}}}}} \\"
            lines += [r"\midrule", heading, *map(_latex_row, block.rows)]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _raised(marks: str) -> str:
    return rf"\textsuperscript{{{latex_text(marks)}}}" if marks else ""


def _latex_row(row: Row) -> str:
    figures = (figure.translate(_IN_FIGURES) for figure in row.figures)
    return " & ".join([latex_text(row.label) + _raised(row.marks), *figures]) + r" \\"


def _pages(blocks: list[Block]) -> Iterator[list[Block]]:
    """Group the blocks into pages. A block is split only if it is longer than a page."""
    page: list[Block] = []
    for block in blocks:
        for start in range(0, len(block.rows), _LINES_PER_PAGE):
            part = Block(block.heading, block.rows[start : start + _LINES_PER_PAGE])
            if page and sum(len(one.rows) + 1.5 for one in (*page, part)) > _LINES_PER_PAGE + 1.5:
                yield page
                page = []
            page.append(part)
    yield page


def as_markdown(table: Table) -> str:
    rows: list[tuple[str, ...]] = [
        tuple(map(markdown_text, table.columns)),
        tuple({"l": ":--", "r": "--:", "c": ":-:"}[side] for side in table.alignment),
    ]
    for block in table.blocks:
        rows.append((f"**{markdown_text(block.heading)}**", *[""] * (len(table.columns) - 1)))
        rows += [(f"{markdown_text(row.label)} {row.marks}".rstrip(), *row.figures) for row in block.rows]
    notes = " ".join([table.caption, *(f"{mark} {note}" for mark, note in table.notes.items())])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{markdown_text(notes)}\n"
