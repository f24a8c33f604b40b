"""Sphinx's settings for the manual, which `make docs` builds.

The pages are plain Markdown that GitHub shows too, so what only the site needs is added here.
"""

import os
import re
from pathlib import Path

from docutils import nodes
from pygments import token
from pygments.lexer import RegexLexer, words
from pygments.lexers import BashLexer, TextLexer
from sphinx.ext.napoleon import GoogleDocstring

# Imported first: autodoc alters the annotations of `BaseModel`, and later subclasses then fail.
import hitherto.frameworks.langgraph
import hitherto.frameworks.openai_agents
from hitherto.dsl.parser import keywords

DOCS = Path(__file__).parent
ROOT = DOCS.parent

project = html_title = "Hitherto"
release = hitherto.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 4

default_role = "literal"  # `name` in a docstring is code, as in Markdown
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "model_config, model_post_init",
}
autodoc_member_order = "bysource"
maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_js_files = [("manual.js", {"defer": "defer"})]
html_copy_source = html_show_copyright = html_show_sphinx = False

linked_paths: set[Path] = set()


class HtoLexer(RegexLexer):
    """Colours Hitherto's language."""

    tokens = {  # noqa: RUF012
        "root": [
            (r"--.*", token.Comment),
            (r""""(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'""", token.String),
            (r"[?$@#][\w.:~-]*", token.Name.Variable),
            (r"\d[\w:.+-]*", token.Number),
            (words(keywords().values(), prefix=r"(?=\w)", suffix=r"(?![\w(:-])"), token.Keyword),
            (r"\w+|.|\n", token.Text),
        ]
    }


def add_navigation(app, page, source):
    """Make the sidebar from the headings and lists of `index.md`."""
    if page == "index":
        for section in source[0].split("\n## ")[1:]:
            caption = section.partition("\n")[0]
            pages = "\n".join(re.findall(r"^- \[.*?\]\((.*?)\.md\)", section, re.MULTILINE))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def add_search_terms(app, page, source):
    """Put a page first in searches for the terms in its `<!-- search: … -->` comment.

    The map of the code has every word, so it is kept out of searches.
    """
    if page == "architecture":
        source[0] = f"---\nnosearch: true\n---\n{source[0]}"
    for terms in re.findall(r"<!-- search: (.*) -->", source[0]):
        entries = "".join(f"   ! {term}\n" for term in terms.split(", "))
        source[0] = f"```{{eval-rst}}\n.. index::\n{entries}```\n\n{source[0]}"


def format_arguments(app, kind, name, value, options, lines):
    """Format a docstring's `Args:`. Napoleon itself would take a field's "a: b" for a type."""
    lines[:] = GoogleDocstring(lines).lines()


def source_page(path):
    """Return the name of the page that shows a file or a folder of the repository."""
    return f"source/{path.relative_to(ROOT).as_posix()}"


def link_to_sources(app, tree):
    """Point each link that leaves `docs/` at a page that shows its target, if that exists."""
    page = app.env.docname
    for link in [node for node in tree.findall(nodes.Element) if node.get("reftype") == "myst"]:
        target = link["reftarget"] + (".md" if link.get("refdomain") == "doc" else "")
        path = Path(os.path.normpath((DOCS / page).parent / target))
        if path.exists() and not path.is_relative_to(DOCS):
            linked_paths.add(path)
            uri = app.builder.get_relative_uri(page, source_page(path))
            link.replace_self(nodes.reference("", "", *link.children, refuri=uri))


def source_pages(app):
    """Give Sphinx a page for each linked file, with its text, and each folder, with its names."""
    for path in sorted(linked_paths):
        if path.is_dir():
            text = "\n".join(sorted(file.name for file in path.glob("[!_.]*")))
        else:
            text = path.read_text(encoding="utf-8")
        title = path.relative_to(ROOT).as_posix()
        code = app.builder.highlighter.highlight_block(
            text, "python" if path.suffix == ".py" else "text"
        )
        yield source_page(path), {"title": title, "body": f"<h1>{title}</h1>{code}"}, "page.html"


def setup(app):
    """Add the manual's fences, and the hooks above."""
    app.add_lexer("hto", HtoLexer)
    app.add_lexer("command", BashLexer)
    app.add_lexer("output", TextLexer)
    app.connect("autodoc-process-docstring", format_arguments)
    app.connect("source-read", add_navigation)
    app.connect("source-read", add_search_terms)
    app.connect("doctree-read", link_to_sources, priority=400)  # before downloads are collected
    app.connect("html-collect-pages", source_pages)
