"""Third-party judges of FHIR and of Markdown."""

from importlib import import_module

from markdown_it import MarkdownIt


def judged(resource):
    """The resource, once both libraries have parsed it. It must have no empty element."""
    kind = resource["resourceType"]
    getattr(import_module(f"fhirclient.models.{kind.lower()}"), kind)(resource, strict=True)
    getattr(import_module(f"fhir.resources.R4B.{kind.lower()}"), kind).model_validate(resource)
    assert_filled(resource)
    return resource


def answer(response, status=200):
    assert response.status_code == status, response.text
    assert response["Content-Type"] == "application/fhir+json"
    resource = judged(response.json())
    assert (resource["resourceType"] == "OperationOutcome") == (status != 200)
    return resource


def assert_filled(value):
    assert value not in (None, "", [], {})
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            assert_filled(each)


def drawn(markdown):
    """The text that a reader sees, and the kinds of markup around it. HTML is let through."""
    blocks = MarkdownIt("js-default", {"html": True}).parse(markdown)
    tokens = [each for block in blocks for each in block.children or [block]]
    text = "".join(each.content if each.type == "text" else "" for each in tokens)
    return text, {each.type.removesuffix("_open").removesuffix("_close") for each in tokens}
