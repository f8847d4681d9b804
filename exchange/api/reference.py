"""An OpenAPI spec as the tables of the reference page."""

from typing import Any, NamedTuple

Spec = dict[str, Any]


class SpecField(NamedTuple):
    """`schema` names the object that the field holds, if it holds one."""

    name: str
    required: bool
    type: str
    schema: str
    description: str


def of(spec: Spec) -> dict[str, Any]:
    operations = [
        _operation(method, path, operation)
        for path, methods in spec["paths"].items()
        for method, operation in methods.items()
    ]
    schemas = [
        (name, schema.get("description", ""), _fields(schema), schema.get("enum"))
        for name, schema in sorted(spec["components"]["schemas"].items())
        if not name.endswith("Query")
    ]
    return {"info": spec["info"], "operations": operations, "schemas": schemas}


def _operation(method: str, path: str, operation: Spec) -> dict[str, Any]:
    def json_of(part: Spec) -> str:
        return _type(part["content"]["application/json"]["schema"])[1]

    body = operation.get("requestBody")
    return {
        "method": method.upper(),
        "path": path,
        "paragraphs": operation["description"].split("\n\n"),
        "fields": [
            _field(each["name"], each["required"], each["schema"])
            for each in operation["parameters"]
        ],
        "body": body and json_of(body),
        "answer": json_of(operation["responses"][200]),
        "errors": sorted(status for status in operation["responses"] if status >= 400),
    }


def _fields(schema: Spec) -> list[SpecField]:
    return [_field(name, False, own) for name, own in schema.get("properties", {}).items()]


def _field(name: str, required: bool, schema: Spec) -> SpecField:
    return SpecField(name, required, *_type(schema), schema.get("description", ""))


def _type(schema: Spec) -> tuple[str, str]:
    """A type in words, which the name of a schema may complete."""
    match schema:
        case {"allOf": [{"title": name}]}:
            return "", name
        case {"$ref": address}:
            return "", address.rpartition("/")[2]
        case {"anyOf": [own, _]}:
            words, name = _type(own)
            return f"null or {words}", name
        case {"items": own}:
            words, name = _type(own)
            return f"list of {words}", name
        case {"const": value}:
            return f'"{value}"', ""
        case {"minimum": least, "maximum": most, "default": usual}:
            return f"{least} to {most}, by default {usual}", ""
    return schema.get("format") or schema["type"], ""
