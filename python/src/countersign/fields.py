import json
from collections.abc import Sequence
from typing import Any

from .errors import CountersignError
from .values import members_of


def _pick(value: object, fields: Sequence[str]) -> object:
    if value is None:
        return None
    if isinstance(value, list | tuple):
        return [_pick(item, fields) for item in value]
    members = members_of(value)
    if members is None:
        raise ValueError
    return {field: members[field] for field in fields if field in members}


def pick_fields(result: Any, fields: Sequence[str] | None) -> Any:
    """Keeps only `fields` of a record, of each record in a list, or of the JSON text of either."""
    if fields is None:
        return result
    try:
        if isinstance(result, str):
            return json.dumps(_pick(json.loads(result), fields), ensure_ascii=False, separators=(",", ":"))
        return _pick(result, fields)
    except ValueError:
        pass  # Raised below, since the parser's own error holds the text.
    raise CountersignError(
        "unfilterable",
        "The tool ran, but its result is withheld: the policy lists `fields`, and it is not a record or a list of records.",
    )
