"""Syntax tree to text, in one spelling. Parsing the text gives the same tree."""

from __future__ import annotations

from hitherto.dsl.syntax import DECLARATIONS, GROUP_CLAUSES, Command, Node, keyword_text
from hitherto.ontology.names import written, written_id

_FORMS = {
    "role": "{}: {}",
    "not_pattern": "not {}",
    "named": "{} as {}",
    "renamed": "{} as {}",
    "range": "{}..{}",
    "since": "{}..",
    "up_to": "..{}",
    "ago": "{} {} ago",
    "in": "{} in {}",
    "not_in": "{} not in {}",
    "not_like": "{} not like {}",
    "is": "{} is {}",
    "is_not": "{} is not {}",
    "negative": "- {}",
    "each": "each {} {}",
    "one": "one {} per {}",
}
_BETWEEN = {
    "entity": " is ",
    "alias": " for ",
    "unalias": " for ",
    **dict.fromkeys(("rename", *(f"rename_{kind}" for kind in DECLARATIONS)), " to "),
    "retype": " as ",
    "path": " to ",
    "merge": " into ",
    "distinguish": " from ",
    **dict.fromkeys(("fact", "event", "rule", "add", "link", "unlink"), " "),
}
_BINDING = {
    "or": 1,
    "and": 2,
    "not": 3,
    **dict.fromkeys(("comparison", "in", "not_in", "not_like", "is", "is_not"), 4),
    "sum": 5,
    "product": 6,
    "negative": 7,
}
"""How tightly each kind of expression binds. One that binds no tighter goes in parentheses."""


def printed(command: Command) -> str:
    """A command as text, in the language's one standard spelling."""
    operands = _BETWEEN.get(command.verb, ", ").join(map(printed_node, command.operands))
    if command.verb == "rename_role":
        operands = "{} of {} to {}".format(*map(printed_node, command.operands))
    words = ["explain" if command.explain else "", keyword_text(command.verb), operands]
    return " ".join(filter(None, [*words, *map(printed_node, command.clauses.values())]))


def printed_node(node: Node) -> str:
    """A part of a command as text."""
    kind, parts = node.kind, list(map(printed_node, node.children))
    binding = _BINDING.get("comparison" if kind == "options" else kind, 0)
    for position, child in enumerate(node.children):
        if _BINDING.get(child.kind, 8) <= binding and (kind, child.kind) != ("not", "not"):
            parts[position] = f"({parts[position]})"
    if kind in _FORMS:
        return _FORMS[kind].format(*parts)
    match kind:
        case "text":
            return written(node.text)
        case "variable" | "parameter":
            return ("?" if kind == "variable" else "$") + node.text
        case "entity_id" | "statement_id":
            sigil = "@" if kind == "entity_id" else "#"
            return sigil + node.text + parts[0] if parts else written_id(sigil, node.text)
        case "function" if parts[1:] and node.children[1].kind == "distinct":
            return f"{parts[0]}(distinct {', '.join(parts[2:])})"
        case "call" | "function" | "chain":
            return f"{parts[0]}{'+' * (kind == 'chain')}({', '.join(parts[1:])})"
        case "and" | "or" | "either":
            return (" and " if kind == "and" else " or ").join(parts)
        case "group" | "if":
            patterns = sum(child.kind not in GROUP_CLAUSES for child in node.children)
            text = " ".join([", ".join(parts[:patterns]), *parts[patterns:]])
            return f"({text})" if kind == "group" else f"if {text}"
        case "limit":
            return " ".join(["limit", *parts])
        case "many" | "options":
            return f"[{', '.join(parts)}]"
        case "roles":
            return ", ".join(parts)
        case "linked":
            return f"{parts[0]} {''.join(parts[1:-1])} {parts[-1]}"
        case "label" | "comparison" | "ordered" | "sum" | "product":
            return " ".join(parts)
        case "continuous" if parts:
            return f"continuous within {' '.join(parts)}"
        case "return" if node.children[0].kind == "distinct":
            return f"return distinct {', '.join(parts[1:])}"
    return node.text or f"{keyword_text(kind)} {', '.join(parts)}".rstrip()
