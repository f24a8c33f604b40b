"""Syntax tree to text, in one spelling. Parsing the text gives the same tree."""

from __future__ import annotations

from hitherto.dsl.syntax import Command, Node, keyword_text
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
    "one": "one {} per {}",
}
_BETWEEN = {
    "entity": " is ",
    "alias": " for ",
    "unalias": " for ",
    "rename": " to ",
    "path": " to ",
    "merge": " into ",
    "distinguish": " from ",
    **dict.fromkeys(("fact", "event", "add", "link", "unlink"), " "),
}
_BINDING = {"or": 1, "and": 2, "not": 3}


def printed(command: Command) -> str:
    """A command as text, in the language's one standard spelling."""
    operands = _BETWEEN.get(command.verb, ", ").join(map(_node, command.operands))
    words = ["explain" if command.explain else "", keyword_text(command.verb), operands]
    return " ".join(filter(None, [*words, *map(_node, command.clauses.values())]))


def _node(node: Node) -> str:
    kind, parts = node.kind, list(map(_node, node.children))
    if kind in _FORMS:
        return _FORMS[kind].format(*parts)
    if kind in _BINDING:
        for position, child in enumerate(node.children):
            if _BINDING.get(child.kind, 4) <= min(_BINDING[kind], 2):
                parts[position] = f"({parts[position]})"
        return f"not {parts[0]}" if kind == "not" else f" {kind} ".join(parts)
    match kind:
        case "text":
            return written(node.text)
        case "variable" | "parameter":
            return ("?" if kind == "variable" else "$") + node.text
        case "entity_id" | "statement_id":
            sigil = "@" if kind == "entity_id" else "#"
            return sigil + node.text + parts[0] if parts else written_id(sigil, node.text)
        case "call":
            return f"{parts[0]}({', '.join(parts[1:])})"
        case "aggregate":
            return f"{parts[0]}({' '.join(parts[1:])})"
        case "many" | "options":
            return f"[{', '.join(parts)}]"
        case "roles":
            return ", ".join(parts)
        case "linked":
            return f"{parts[0]} {''.join(parts[1:-1])} {parts[-1]}"
        case "label" | "comparison" | "ordered":
            return " ".join(parts)
        case "continuous" if parts:
            return f"continuous within {' '.join(parts)}"
        case "return" if node.children[0].kind == "distinct":
            return f"return distinct {', '.join(parts[1:])}"
    return node.text or f"{keyword_text(kind)} {', '.join(parts)}".rstrip()
