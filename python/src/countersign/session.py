"""Sessions, and the guard that puts a function behind the gate."""

import hashlib
import inspect
import re
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, wraps
from types import MethodType
from typing import Any, Self, TypeVar, Unpack, cast, get_args, overload
from weakref import WeakKeyDictionary

from .approval import Passage, WaitOptions, assert_known, call_path, load
from .arguments import Arguments
from .drivers import Awaiting, Blocking, Driver, finish
from .errors import CountersignError, logger
from .fields import pick_fields
from .history import Piece, tool_piece
from .outbox import Outbox
from .transport import Transport
from .values import id_text, json_object, same_json
from .wire import Call, JsonObject, Part, Step, Trigger, present

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_RATIONALE_LENGTH = 16_384


class RunOptions(WaitOptions, total=False):
    #: The parts to record for a result and its call's id, in place of one part with its text.
    to_parts: Callable[[Any, str], Sequence[Part]]
    #: Applies the policy's `fields` to a result that wraps its records.
    apply_fields: Callable[[Any, list[str]], Any]


class CallOptions(RunOptions, total=False):
    #: The same key finds the same call, also from a new process. A function is given the arguments.
    key: str | Callable[[JsonObject], str] | None
    #: The model's reason, for the reviewer. A function is given the arguments.
    rationale: str | Callable[[JsonObject], str | None] | None


class GuardOptions(CallOptions, total=False):
    #: The tool's name in the policy. By default, the function's.
    tool: str
    #: Parameters that are the application's own, such as a connection. They are passed on, and nobody reviews them.
    omit: Collection[str]


@dataclass(frozen=True)
class Channel:
    """What a client's sessions and calls share."""

    transport: Transport
    outbox: Outbox
    blocking: Blocking
    awaiting: Awaiting


@dataclass(frozen=True)
class _Tool:
    name: str | None
    arguments: Arguments
    options: CallOptions


_guarded: WeakKeyDictionary[Callable[..., Any], _Tool] = WeakKeyDictionary()
#: While a plain function runs for an approved call: its arguments, by its tool.
_unclaimed: ContextVar[dict[str, JsonObject]] = ContextVar("countersign_unclaimed")
_entered: ContextVar[tuple["Session", ...]] = ContextVar("countersign_sessions", default=())


def assert_trigger(trigger: object) -> None:
    if trigger not in get_args(Trigger):
        raise ValueError(
            '`trigger` says whose words start a turn: "user" for the signed-in person\'s own, "external" for '
            "anyone else's, such as a customer's message, or \"schedule\"."
        )


def _tool_of(function: Callable[..., Any], options: RunOptions) -> tuple[_Tool, JsonObject]:
    """A function that is guarded already is not guarded twice, and keeps its options. A method brings its `self`."""
    plain, args, kwargs = (
        (function.func, function.args, function.keywords)
        if isinstance(function, partial)
        else (function, (), {})
    )
    if inspect.ismethod(plain):
        args, plain = (plain.__self__, *args), plain.__func__
    tool = _guarded.get(plain) if inspect.isfunction(plain) else None
    if tool is None:
        return _Tool(None, Arguments(function), cast(CallOptions, options)), {}
    merged = cast(CallOptions, {**tool.options, **options})
    return _Tool(tool.name, tool.arguments, merged), tool.arguments.preset(args, kwargs)


def _approved_body(
    name: str, arguments: Arguments, values: JsonObject, omitted: JsonObject
) -> Callable[[], Any] | None:
    """The function ready to run, if a wrapper calls it as the body of its own approved call. That works once."""
    unclaimed = _unclaimed.get({})
    if (approved := unclaimed.get(name)) is None:
        return None
    args, like = arguments.submitted(values)
    if not same_json(args, approved) or unclaimed.pop(name, None) is None:
        return None
    return arguments.bind(args, like, omitted)


def _header_key(key: str | None) -> str:
    """A key may be a model's tool-call id, which need not fit into a header."""
    if not key:
        return str(uuid.uuid4())
    if re.fullmatch(r"[\w.:-]{1,255}", key, re.ASCII):
        return key
    return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()


def _step_of(answer: Any) -> Step:
    if redemption := answer.pop("redemption", None):
        return {"next": "run", "call": answer, "redemption": redemption}
    return {"next": "wait" if answer["status"] == "pending" else "start", "call": answer}


async def _complete(passage: Passage, step: Step, tool: _Tool, like: JsonObject, omitted: JsonObject) -> Any:
    step = await passage.approve(step, lambda args: tool.arguments.bind(args, like, omitted))
    # Another process may make the session's next call, and must find this result recorded.
    step["report"] = "now"
    call, redemption = step["call"], step["redemption"]
    unclaimed = {} if tool.name else {call["tool"]: json_object(redemption["args"], "args")}
    token = _unclaimed.set(unclaimed)
    try:
        result = await passage.run(step, lambda: tool.arguments.bind(redemption["args"], like, omitted)())
    finally:
        # A task that the tool started keeps a copy of the context.
        unclaimed.clear()
        _unclaimed.reset(token)
    if (fields := redemption.get("fields")) is not None:
        try:
            result = tool.options.get("apply_fields", pick_fields)(result, fields)
        except Exception:
            await passage.report(step, lambda: ([], False))
            raise
    parts = None
    if to_parts := tool.options.get("to_parts"):
        try:
            parts = list(to_parts(result, call["id"]))
        except Exception:
            logger.warning("`to_parts` failed for call %s.", call["id"], exc_info=True)

    def describe() -> tuple[list[Piece], bool]:
        return [tool_piece(call["tool"], result)] if parts is None and result is not None else [], False

    await passage.report(step, describe, parts)
    return result


async def resume_call(
    channel: Channel, driver: Driver, call_id: str, function: Callable[..., Any], options: RunOptions
) -> Any:
    assert_known(options, RunOptions)
    tool, owner = _tool_of(function, options)
    _assert_runs_on(driver, tool)
    call: Call = await channel.transport.request(driver, "GET", call_path(call_id), expect="status")
    if tool.name not in (None, call["tool"]):
        raise CountersignError("wrong_tool", f"This call is for `{call['tool']}`, not for `{tool.name}`.")
    if tool.name and (missing := tool.arguments.omit - owner.keys()):
        name = min(missing)
        raise CountersignError(
            "bad_args",
            f"`{name}` is omitted, so the call does not hold it. Resume `partial(function, {name}=...)`.",
        )
    passage = Passage(channel.transport, channel.outbox, driver, tool.options)
    return await _complete(passage, _step_of(call), tool, {}, owner)


def _is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def _assert_runs_on(driver: Driver, tool: _Tool) -> None:
    if isinstance(driver, Blocking) and _is_async(tool.arguments.function):
        raise TypeError("This tool is async: use `arun` or `aresume`.")


def _guard(find_session: Callable[[], "Session"], function: Any, options: GuardOptions) -> Any:
    assert_known(options, GuardOptions)
    if function is None:
        return partial(_guard, find_session, options=options)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(
            "A generator would act after its call was reported. Guard a function that returns a list."
        )
    if inspect.isfunction(function) and (earlier := _guarded.get(function)):
        function, options = earlier.arguments.function, cast(GuardOptions, {**earlier.options, **options})
    elif inspect.ismethod(function) and (earlier := _guarded.get(function.__func__)):
        function = MethodType(earlier.arguments.function, function.__self__)
        options = cast(GuardOptions, {**earlier.options, **options})
    name = options.get("tool") or str(getattr(getattr(function, "func", function), "__name__", "<lambda>"))
    if name == "<lambda>":
        raise TypeError("This function has no name: pass `tool`.")
    tool = _Tool(name, Arguments(function, options.get("omit", ())), options)

    def blocking(*args: Any, **kwargs: Any) -> Any:
        values, omitted = tool.arguments.split(args, kwargs)
        if body := _approved_body(name, tool.arguments, values, omitted):
            return body()
        session = find_session()
        return finish(session._run(session._channel.blocking, name, tool, values, omitted))

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        values, omitted = tool.arguments.split(args, kwargs)
        if body := _approved_body(name, tool.arguments, values, omitted):
            return await body()
        session = find_session()
        return await session._run(session._channel.awaiting, name, tool, values, omitted)

    guarded = wraps(function)(awaiting if _is_async(function) else blocking)
    _guarded[guarded] = tool
    return guarded


def _current_session() -> "Session":
    if sessions := _entered.get():
        return sessions[-1]
    raise CountersignError("no_session", "The tool was not run: call it inside `with session:`.")


@overload
def guard(function: Function, /, **options: Unpack[GuardOptions]) -> Function: ...
@overload
def guard(**options: Unpack[GuardOptions]) -> Callable[[Function], Function]: ...
def guard(function: Any = None, /, **options: Unpack[GuardOptions]) -> Any:
    """The same function, which runs only once its call is approved in the session of the enclosing `with`."""
    return _guard(_current_session, function, options)


class Session:
    """One person's request. Inside `with session:`, functions with `@guard` submit their calls to it."""

    def __init__(self, channel: Channel, opened: JsonObject, parent_id: str | None) -> None:
        self._channel = channel
        self.id: str = opened["id"]
        #: For an agent in another process. It can submit calls, but neither redeem them nor state trust.
        self.token: str = opened["token"]
        self.tools: list[str] = opened["tools"]
        self._path = f"/sessions/{self.id}"
        # A child is judged on its parent's parts too.
        self._family = (self.id, parent_id)

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    @overload
    def guard(self, function: Function, /, **options: Unpack[GuardOptions]) -> Function: ...
    @overload
    def guard(self, /, **options: Unpack[GuardOptions]) -> Callable[[Function], Function]: ...
    def guard(self, function: Any = None, /, **options: Unpack[GuardOptions]) -> Any:
        """The same function, which runs only once its call is approved, and with the approved arguments."""
        return _guard(lambda: self, function, options)

    def run(
        self,
        tool: str,
        args: Mapping[str, Any],
        function: Callable[..., Result],
        **options: Unpack[CallOptions],
    ) -> Result:
        """Submits one call, waits, redeems, runs `function` with the approved arguments by name, and reports."""
        return cast(Result, finish(self._run_named(self._channel.blocking, tool, args, function, options)))

    async def arun(
        self,
        tool: str,
        args: Mapping[str, Any],
        function: Callable[..., Awaitable[Result] | Result],
        **options: Unpack[CallOptions],
    ) -> Result:
        return cast(Result, await self._run_named(self._channel.awaiting, tool, args, function, options))

    def add_parts(self, parts: Sequence[Part]) -> None:
        """Records what the agent has read outside guarded tools."""
        finish(self._post(self._channel.blocking, "provenance", {"parts": list(parts)}))

    async def aadd_parts(self, parts: Sequence[Part]) -> None:
        await self._post(self._channel.awaiting, "provenance", {"parts": list(parts)})

    def open_turn(
        self, intent: str, *, trigger: Trigger, replying_to: str | None = None, intent_id: str | None = None
    ) -> None:
        """Starts the turn of a new message. `replying_to` is the agent's message that it answers."""
        finish(self._post(self._channel.blocking, "turns", _turn(intent, trigger, replying_to, intent_id)))

    async def aopen_turn(
        self, intent: str, *, trigger: Trigger, replying_to: str | None = None, intent_id: str | None = None
    ) -> None:
        await self._post(self._channel.awaiting, "turns", _turn(intent, trigger, replying_to, intent_id))

    def end(self) -> None:
        """Ends the session and cancels its open calls."""
        finish(self._channel.transport.request(self._channel.blocking, "DELETE", self._path))

    async def aend(self) -> None:
        await self._channel.transport.request(self._channel.awaiting, "DELETE", self._path)

    async def _post(self, driver: Driver, what: str, body: JsonObject) -> None:
        await self._channel.outbox.flush(driver, self._family)
        await self._channel.transport.request(driver, "POST", f"{self._path}/{what}", body)

    async def _run_named(
        self,
        driver: Driver,
        name: str,
        args: Mapping[str, Any],
        function: Callable[..., Any],
        options: CallOptions,
    ) -> Any:
        assert_known(options, CallOptions)
        tool, owner = _tool_of(function, options)
        _assert_runs_on(driver, tool)
        if tool.name not in (None, name):
            raise CountersignError(
                "wrong_tool", f"This function is guarded as `{tool.name}`, not as `{name}`."
            )
        return await self._run(driver, name, tool, args, owner)

    async def _run(
        self, driver: Driver, name: str, tool: _Tool, values: Mapping[str, Any], omitted: JsonObject
    ) -> Any:
        transport, outbox, options = self._channel.transport, self._channel.outbox, tool.options
        args, like = tool.arguments.submitted(values)
        # Nobody should be asked about a call that the function cannot take.
        tool.arguments.bind(args, like, omitted)
        key, rationale = (
            given(json_object(args, "args")) if callable(given) else given
            for given in (options.get("key"), options.get("rationale"))
        )
        key = id_text(key)
        passage = Passage(transport, outbox, driver, options, args)
        # No call is judged before the server has all that the agent has read.
        await outbox.flush(driver, self._family)
        body = await load(driver, options, "facts", args) | present(
            tool=name,
            args=args,
            rationale=rationale[:_RATIONALE_LENGTH] if rationale else None,
            # A submit may queue and be retried, so it cannot redeem on what was loaded before it.
            redeem=None if passage.loads else passage.redeem,
            suspends=passage.suspends or None,
            reread=True if key else None,
        )

        async def submit() -> Step:
            path = f"{self._path}/calls"
            return _step_of(
                await transport.request(driver, "POST", path, body, expect="status", key=_header_key(key))
            )

        return await _complete(passage, await passage.submit(submit()), tool, like, omitted)


def _turn(intent: str, trigger: Trigger, replying_to: str | None, intent_id: str | None) -> JsonObject:
    assert_trigger(trigger)
    # With an id, a retried request opens no second turn.
    return present(
        intent=intent, trigger=trigger, replying_to=replying_to, intent_id=intent_id or str(uuid.uuid4())
    )
