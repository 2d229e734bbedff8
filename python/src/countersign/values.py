"""Python's values as the JSON that the gate and a reviewer see, and back. Each is exact, or refused."""

import dataclasses
import math
from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict
from uuid import UUID

from .errors import CountersignError

_LARGEST = 10**399
_DEEPEST = 64


class Inexact(ValueError):
    """A value cannot cross to or from JSON unchanged."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"`{path or '/'}` {reason}")


def _is_text(kind: type) -> bool:
    """Whether `str` writes a value of this class whole, and the class reads it back. Pydantic's URLs are such."""
    known = (UUID, PurePath, IPv4Address, IPv6Address, IPv4Network, IPv6Network)
    return issubclass(kind, known) or hasattr(kind, "unicode_string")


def _field_names(kind: type) -> dict[str, str] | None:
    """A dataclass's or a pydantic model's attributes, by their names in JSON."""
    if dataclasses.is_dataclass(kind):
        return {field.name: field.name for field in dataclasses.fields(kind)}
    if hasattr(kind, "model_validate"):
        return {field.alias or name: name for name, field in kind.model_fields.items()}  # type: ignore[attr-defined]
    return None


def members_of(value: object) -> Mapping[Any, Any] | None:
    """All that a record holds. A model's own dump could leave out or mask fields that the tool then acts on."""
    if isinstance(value, Mapping):
        return value
    names = _field_names(type(value))
    if names is None:
        return None
    return {key: getattr(value, name) for key, name in names.items()} | (
        getattr(value, "model_extra", None) or {}
    )


def exact_number(digits: str | Decimal) -> float | Decimal:
    """A float if that is written with the same digits."""
    number = float(digits)
    return number if _digits(number) == Decimal(digits) else Decimal(digits)


def _digits(number: float | Decimal) -> Decimal:
    return Decimal(str(float(number)) if isinstance(number, float) else number)


def to_json(value: object, path: str = "", depth: int = 0) -> Any:
    """Plain JSON data, in which a number with more digits than a float holds stays a `Decimal`."""
    if depth > _DEEPEST:
        raise Inexact(path[:80], f"holds itself, or is nested more than {_DEEPEST} deep")
    match value:
        case Enum():
            return to_json(value.value, path, depth)
        case None | bool() | str():
            return value
        case int() if abs(value) < _LARGEST:
            return value
        case int():
            raise Inexact(path, "has 400 digits or more")
        case float() if math.isfinite(value):
            return value
        case Decimal() if value.is_finite():
            return exact_number(value)
        case float() | Decimal():
            raise Inexact(path, f"is {value}, which JSON cannot hold")
        case date() | time():
            return value.isoformat()
        case bytes():
            with suppress(UnicodeDecodeError):
                return value.decode()
            raise Inexact(path, "holds bytes that are not text, which no reviewer could read")
        case list() | tuple() | Set():
            items = [to_json(item, f"{path}/{index}", depth + 1) for index, item in enumerate(value)]
            # A set's order differs between processes, and the same key must find the same arguments.
            return sorted(items, key=repr) if isinstance(value, Set) else items
    if (members := members_of(value)) is not None:
        if not all(isinstance(key, str) for key in members):
            raise Inexact(path, "has a key that is not a string")
        return {key: to_json(member, f"{path}/{key}", depth + 1) for key, member in members.items()}
    if _is_text(type(value)):
        return str(value)
    raise Inexact(path, f"is of type {type(value).__name__}, which has no JSON form")


def json_object(value: object, of: Literal["args", "facts", "resource"]) -> dict[str, Any]:
    name = "arguments" if of == "args" else of
    try:
        copy = to_json(value)
    except Inexact as cause:
        raise CountersignError(f"bad_{of}", f"The {name} must be JSON: {cause}.") from None
    if not isinstance(copy, dict):
        raise CountersignError(f"bad_{of}", f"The {name} must be a dict, a dataclass or a model.")
    return copy


def id_text(value: Any) -> Any:
    """An id from the application's records as the text that the server takes."""
    return str(value) if type(value) is int or isinstance(value, UUID) else value


def same_json(one: Any, other: Any) -> bool:
    """Equality as JSON has it: 1 is 1.0, and is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    if isinstance(one, int | float | Decimal) and isinstance(other, int | float | Decimal):
        return _digits(one) == _digits(other)
    return bool(one == other)


def hint_of(owner: object, annotation: object) -> Any:
    """One annotation, resolved alone: another may name what is imported only for type checkers."""

    def holder() -> None: ...

    holder.__annotations__ = {"value": annotation}
    try:
        return get_type_hints(holder, getattr(owner, "__globals__", {}))["value"]
    except (NameError, AttributeError, TypeError, SyntaxError):
        return Any


def from_json(data: Any, hint: Any = Any, like: object = None, path: str = "") -> Any:
    """The value that approved `data` stands for.

    That is `like`, the value that was submitted, where nobody has changed it. Any other is built as the type `hint`,
    or else as the type of `like`.
    """
    if data is None:
        return None
    if same_json(to_json(like), data):
        return like
    origin, inner = get_origin(hint), get_args(hint)
    if alias := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        return from_json(data, alias, like, path)
    if origin is Annotated:
        return from_json(data, inner[0], like, path)
    if origin is Literal:
        for choice in inner:
            if same_json(to_json(choice), data):
                return choice
        raise Inexact(path, f"is not one of {inner}")
    if origin in (Union, UnionType):
        # The submitted value's own type goes first, and then the one that JSON has.
        for option in sorted(inner, key=lambda option: (option is not type(like), option is not type(data))):
            with suppress(Inexact):
                return from_json(data, option, like, path)
        raise Inexact(path, f"is not of type {hint}")
    kind = origin or hint
    if kind in (Any, object) or not isinstance(kind, type):
        with suppress(Inexact):
            if like is not None:
                return from_json(data, type(like), like, path)
        if _field_names(type(like)) is not None:
            raise Inexact(path, f"does not make a {type(like).__name__}")
        return data
    try:
        return _build(data, kind, inner, like, path)
    except Inexact:
        raise
    except (ValueError, TypeError, ArithmeticError, NameError) as cause:
        raise Inexact(path, f"does not make a {kind.__name__}: {cause}") from cause


def _build(data: Any, kind: Any, inner: tuple[Any, ...], like: object, path: str) -> Any:
    is_number = isinstance(data, int | float | Decimal) and not isinstance(data, bool)
    if issubclass(kind, Enum):
        return kind(data)
    if isinstance(data, dict):
        return _build_record(data, kind, inner, members_of(like) or {}, path)
    if isinstance(data, list):
        return _build_list(data, kind, inner, like, path)
    if kind is Decimal and (is_number or isinstance(data, str)) and Decimal(str(data)).is_finite():
        return Decimal(str(data))
    if kind is float and is_number and same_json(float(data), data):
        return float(data)
    if isinstance(data, str):
        if issubclass(kind, date | time):
            return kind.fromisoformat(data)
        if kind is bytes:
            return data.encode()
        if _is_text(kind) or issubclass(kind, str):
            return kind(data)
    if kind is type(data):
        return data
    raise Inexact(path, f"is not of type {'None' if kind is NoneType else kind.__name__}")


def _build_list(data: list[Any], kind: Any, inner: tuple[Any, ...], like: object, path: str) -> Any:
    if not issubclass(kind, list | tuple | Set) and not issubclass(list, kind):
        raise Inexact(path, f"is not of type {kind.__name__}")
    is_named = hasattr(kind, "_fields")
    if is_named:
        inner = tuple(get_type_hints(kind).get(name, Any) for name in kind._fields)
    is_fixed = issubclass(kind, tuple) and inner and inner[-1] is not ...
    hints = inner if is_fixed else (inner[:1] or (Any,)) * len(data)
    earlier = list(like) if isinstance(like, list | tuple | Set) else []
    # An item that has only moved is still itself. A new one is like the item in its place, or the last.
    unchanged = {repr(to_json(item)): item for item in earlier}
    items = []
    for index, (item, hint) in enumerate(zip(data, hints, strict=True)):
        nearest = earlier[min(index, len(earlier) - 1)] if earlier else None
        items.append(from_json(item, hint, unchanged.get(repr(item), nearest), f"{path}/{index}"))
    if is_named:
        return kind(*items)
    return items if issubclass(list, kind) else (frozenset if kind is Set else kind)(items)


def _build_record(
    data: dict[str, Any], kind: Any, inner: tuple[Any, ...], like: Mapping[str, Any], path: str
) -> Any:
    names = _field_names(kind)
    if names is None and not is_typeddict(kind) and not issubclass(kind, Mapping):
        raise Inexact(path, f"is not of type {kind.__name__}")
    is_model = hasattr(kind, "model_validate")
    hints = {name: field.annotation for name, field in kind.model_fields.items()} if is_model else {}
    if not is_model:
        with suppress(NameError):
            hints = get_type_hints(kind)
    other = inner[1] if names is None and len(inner) == 2 else Any
    members = {
        key: from_json(member, hints.get((names or {}).get(key, key), other), like.get(key), f"{path}/{key}")
        for key, member in data.items()
    }
    if names is None:
        return members
    if is_model:
        record = kind.model_validate(members)
    else:
        derived = {field.name for field in dataclasses.fields(kind) if not field.init}
        record = kind(**{key: member for key, member in members.items() if key not in derived})
    # Validators and defaults run after the approval, and must not change what was approved.
    built, approved = to_json(record, path), to_json(members, path)
    for key in built.keys() | approved.keys():
        if not same_json(built.get(key), approved[key]) if key in approved else built[key]:
            raise Inexact(f"{path}/{key}", f"would be changed by {kind.__name__} after its approval")
    return record
