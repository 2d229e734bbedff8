"""A framework drops, converts and fills in arguments without a word. After an edit, that would run what nobody approved."""

from typing import Any

from .errors import CountersignError
from .values import Inexact, from_json, members_of, same_json, to_json
from .wire import JsonObject


def assert_edit_fits(schema: Any, approved: JsonObject, submitted: JsonObject) -> None:
    """`schema` is the pydantic model that parses the tool's arguments, or else its JSON Schema."""
    try:
        if isinstance(schema, dict):
            _assert_named(schema, approved, submitted, "")
        else:
            _assert_kept(schema.model_validate(approved), approved, submitted, "")
    except (ValueError, TypeError) as cause:
        message = f"A reviewer edited the arguments, and they do not fit the tool: {cause}."
        raise CountersignError("bad_args", message) from cause


def _assert_kept(built: Any, approved: Any, submitted: Any, path: str) -> None:
    if submitted is not None and same_json(approved, submitted):
        return
    if isinstance(approved, dict) and (members := members_of(built)) is not None:
        earlier = submitted if isinstance(submitted, dict) else members
        for key, member in approved.items():
            if key not in members:
                raise Inexact(f"{path}/{key}", "is not a parameter")
            _assert_kept(
                members[key], member, None if earlier is members else earlier.get(key), f"{path}/{key}"
            )
        for key in earlier.keys() - approved.keys():
            if members.get(key):
                raise Inexact(f"{path}/{key}", "is missing, and its default was not approved")
    elif isinstance(approved, list) and isinstance(built, list | tuple) and len(built) == len(approved):
        items = dict(enumerate(submitted)) if isinstance(submitted, list) else {}
        for index, item in enumerate(approved):
            _assert_kept(built[index], item, items.get(index), f"{path}/{index}")
    elif (
        not same_json(to_json(built, path), approved)
        and from_json(approved, type(built), None, path) != built
    ):
        raise Inexact(path, "would be changed after its approval")


def _assert_named(schema: Any, approved: Any, submitted: Any, path: str) -> None:
    """The tool parses the values itself, so only their names can be checked."""
    if not isinstance(schema, dict):
        return
    if isinstance(approved, list):
        items = dict(enumerate(submitted)) if isinstance(submitted, list) else {}
        for index, item in enumerate(approved):
            _assert_named(schema.get("items"), item, items.get(index), f"{path}/{index}")
    elif isinstance(approved, dict) and (named := schema.get("properties")):
        earlier = submitted if isinstance(submitted, dict) else {}
        for key, member in approved.items():
            if key not in named and key not in earlier and not schema.get("additionalProperties"):
                raise Inexact(f"{path}/{key}", "is not a parameter")
            _assert_named(named.get(key), member, earlier.get(key), f"{path}/{key}")
        for key in named.keys() - approved.keys():
            has_default = isinstance(named[key], dict) and named[key].get("default")
            if key in schema.get("required", ()) or (key in earlier and has_default):
                raise Inexact(f"{path}/{key}", "is missing")
