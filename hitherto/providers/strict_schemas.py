"""JSON schemas within OpenAI's strict mode: every object is closed, and every property required."""

from __future__ import annotations

from typing import Any

import msgspec


def closed_object(**properties: Any) -> dict[str, Any]:
    """The schema of an object that has all of these properties and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def strict_schema(reply: type) -> dict[str, Any]:
    """The strict schema of a struct, with references written out and no descriptions."""
    whole = msgspec.json.schema(reply)

    def written(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            return written(whole["$defs"][schema["$ref"].rpartition("/")[2]])
        if "properties" in schema:
            return closed_object(
                **{name: written(part) for name, part in schema["properties"].items()}
            )
        if "anyOf" in schema:  # only ever a plain type or null
            return {"type": [option["type"] for option in schema["anyOf"]]}
        if "enum" in schema:
            return {"type": "string", "enum": schema["enum"]}
        items = {"items": written(schema["items"])} if "items" in schema else {}
        return {"type": schema.get("type", "array"), **items}

    return written(whole)
