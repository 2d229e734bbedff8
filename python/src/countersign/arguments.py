"""A function's arguments as one JSON object, and an approved object as a call of that function."""

import inspect
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from functools import partial
from inspect import Parameter
from typing import Any

from .errors import CountersignError
from .values import Inexact, from_json, hint_of, json_object, to_json
from .wire import JsonObject


def _is_shown(default: object) -> bool:
    """A default is an argument like any other, unless it only marks that none was given."""
    try:
        return default is not Parameter.empty and to_json(default) is not None
    except Inexact:
        return False


class Arguments:
    def __init__(self, function: Callable[..., Any], omit: Collection[str] = ()) -> None:
        self.function = function
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        omit = {omit} if isinstance(omit, str) else set(omit)
        if stray := omit - parameters.keys():
            raise TypeError(f"`omit` names `{min(stray)}`, which is not a parameter.")
        self.omit = omit | ({"self", "cls"} & set(list(parameters)[:1]))
        self._rest = next((one for one in parameters.values() if one.kind is one.VAR_KEYWORD), None)
        self._named = {name: one for name, one in parameters.items() if one is not self._rest}

    def split(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[JsonObject, JsonObject]:
        """A call's values by name: those to approve, and those that are omitted."""
        values = dict(self._signature.bind(*args, **kwargs).arguments)
        omitted = {name: values.pop(name) for name in self.omit & values.keys()}
        rest = values.pop(self._rest.name, {}) if self._rest else {}
        if twice := rest.keys() & self._named.keys():
            raise CountersignError("bad_args", f"Two arguments are named `{min(twice)}`.")
        return values | rest, omitted

    def preset(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> JsonObject:
        """The values that a `partial` or a method brings, which nobody has reviewed."""
        values = dict(self._signature.bind_partial(*args, **kwargs).arguments)
        if stray := values.keys() - self.omit:
            raise TypeError(f"`{min(stray)}` is not in `omit`, so only the approved call can give it.")
        return values

    def submitted(self, values: Mapping[str, Any]) -> tuple[JsonObject, JsonObject]:
        """The values with their defaults as JSON, and as a copy that the caller cannot change while the call waits."""
        shown = dict(values)
        for name, parameter in self._named.items():
            if name in self.omit:
                continue
            if _is_shown(parameter.default):
                shown.setdefault(name, parameter.default)
            elif name in shown and shown[name] is parameter.default:
                del shown[name]
        args = json_object(shown, "args")
        try:
            return args, deepcopy(shown)
        except TypeError:
            # A view, such as a dict's keys, cannot be copied. It is built from the JSON instead.
            return args, {}

    def bind(self, approved: JsonObject, like: JsonObject, omitted: JsonObject) -> Callable[[], Any]:
        """The function, ready to run with exactly the approved arguments."""
        try:
            positional, keywords = self._spread(approved, like, omitted)
            self._signature.bind(*positional, **keywords)
        except (Inexact, TypeError) as cause:
            raise CountersignError("bad_args", f"The arguments do not fit the function: {cause}.") from cause
        return partial(self.function, *positional, **keywords)

    def _spread(
        self, approved: JsonObject, like: JsonObject, omitted: JsonObject
    ) -> tuple[list[Any], JsonObject]:
        values = {name: self._value(name, data, like.get(name)) for name, data in approved.items()} | omitted
        positional: list[Any] = []
        by_position = any(one.kind is one.VAR_POSITIONAL for one in self._named.values())
        for name, one in self._named.items():
            if name not in values and name not in self.omit and _is_shown(one.default) and one.default:
                raise Inexact(f"/{name}", "was taken out, and its default was not approved")
            if one.kind is one.VAR_POSITIONAL:
                positional += values.pop(name, None) or ()
            elif one.kind is one.POSITIONAL_ONLY or (by_position and one.kind is one.POSITIONAL_OR_KEYWORD):
                positional.append(values.pop(name, one.default))
                if positional[-1] is Parameter.empty:
                    raise Inexact(f"/{name}", "is missing")
        if self._rest and self._rest.name in omitted:
            values |= values.pop(self._rest.name)
        return positional, values

    def _value(self, name: str, data: Any, like: object) -> Any:
        parameter = self._named.get(name, self._rest)
        if parameter is None or parameter.name in self.omit:
            raise Inexact(f"/{name}", "is not a parameter")
        hint = Any
        if parameter.annotation is not Parameter.empty:
            owner = self.function.func if isinstance(self.function, partial) else self.function
            hint = hint_of(inspect.unwrap(owner), parameter.annotation)
        if parameter.kind is Parameter.VAR_POSITIONAL:
            return from_json(data, tuple[hint, ...], like, f"/{name}")  # type: ignore[valid-type]
        return from_json(data, hint, like, f"/{name}")
