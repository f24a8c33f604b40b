"""Colours text as it is typed. It uses tokens and not the parser, since the text is unfinished."""

from __future__ import annotations

import re
from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from hitherto.cli.repl.shell import DIRECTIVES
from hitherto.dsl.parser import keywords

STYLE = Style.from_dict(
    {
        "store": "bold",
        "pin": "ansiyellow",
        "keyword": "ansiblue bold",
        "text": "ansigreen",
        "variable": "ansimagenta",
        "id": "ansiyellow",
        "number": "ansicyan",
        "comment": "ansibrightblack italic",
    }
)
TOKEN = re.compile(
    r"""(?P<comment>--.*) | (?P<text>"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)
    | (?P<variable>[?$][\w.]*) | (?P<id>[@\#][\w~:-]*) | (?P<number>-?\d[\w:.+-]*)
    | (?P<word>\w+(?:-[^\W\d]\w*)*-?) | (?P<space>\s+) | (?P<mark>.)""",
    re.VERBOSE,
)


class Highlighter(Lexer):
    """Colours the prompt's text by the kind of each token."""

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        """Return a function from a line's number to its tokens, each with its style."""
        words = {*keywords().values(), *DIRECTIVES}

        def style(token: re.Match[str]) -> str:
            named = token.string.startswith(("(", ":"), token.end())
            keyword = token.lastgroup == "word" and token[0].lower() in words and not named
            return "class:keyword" if keyword else f"class:{token.lastgroup}"

        return lambda line: [(style(t), t[0]) for t in TOKEN.finditer(document.lines[line])]
