"""What every framework's adapter shares: a model's tool call, submitted with its thread."""

import json
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, Required, TypedDict
from weakref import WeakKeyDictionary

from .approval import Passage, WaitOptions, assert_known, load
from .batches import in_batches, sliced
from .client import Countersign
from .drivers import Driver, finish
from .edits import assert_edit_fits
from .errors import CountersignError, NotApproved, RequestRefused, logger
from .history import Message, Piece, System, ToolCall, prompts_of
from .session import assert_trigger
from .values import Inexact, from_json, id_text, json_object, same_json, to_json
from .wire import Call, JsonObject, Principal, Step, Trigger, present

_CACHED_THREADS = 1000
_REPORTS_AT_ONCE = 200


class AdapterOptions(TypedDict, total=False):
    #: Whose words the user messages are. With `external` they are a stranger's, and vouch for nothing.
    trigger: Required[Trigger]
    #: By default, a client for `COUNTERSIGN_URL` and `COUNTERSIGN_KEY`.
    countersign: Countersign
    #: The system prompt, which you vouch for. Any other that an adapter finds is recorded as untrusted.
    system: System
    #: By tool: loads the state that a call depends on, before it is submitted and again just before it runs.
    facts: Mapping[str, Callable[[JsonObject, Principal], object]]
    #: By tool: loads the record for the policy's resource rule, just before the call runs.
    resource: Mapping[str, Callable[[JsonObject, Principal], object]]
    #: Tools that run without the gate.
    unguarded: Collection[str]
    #: Told of each call that waits for a person, with its `review_url`.
    on_pending: Callable[[Call], object]
    on_abort: Literal["withdraw", "leave"]


def _not_given(*_: object) -> Any:
    raise TypeError("Running a tool needs `execute` and `to_pieces`.")


@dataclass(kw_only=True)
class ToolUse:
    principal: Principal
    messages: Sequence[Message]
    call: ToolCall
    thread: str | None = None
    #: Without a thread: an id that the calls of one run share.
    run: str | None = None
    #: Outside text that the model was given beside `messages`.
    found: Sequence[Piece] = ()
    #: Seconds to wait for a person. 0 suspends at once, by raising `StillPending`.
    wait: float | None = None
    #: Gets the approved arguments, a note for the model after an edit, and the `fields` to cut the result to.
    execute: Callable[[JsonObject, str | None, list[str] | None], Any] = _not_given
    to_pieces: Callable[[Any], list[Piece]] = _not_given
    #: Whether the tool returned an error in place of raising it.
    is_error: Callable[[Any], bool] = lambda _: False
    #: Gives what an edit must fit: the tool's pydantic model or JSON Schema.
    schema: Callable[[], Any] = dict

    def __post_init__(self) -> None:
        self.thread = id_text(self.thread)
        if isinstance(self.principal, dict) and "id" in self.principal:
            self.principal = {**self.principal, "id": id_text(self.principal["id"])}


@dataclass(frozen=True)
class _Sent:
    """What the server has of a thread, so that a call need not send it again."""

    session_id: str | None = None
    cursor: str | None = None
    messages: Sequence[Message] = ()
    #: The marks of the pieces that were reported or found.
    pieces: set[tuple[object, ...]] = field(default_factory=set)


_lock = threading.Lock()
_threads: WeakKeyDictionary[Countersign, OrderedDict[str, _Sent]] = WeakKeyDictionary()
_default_client = cache(Countersign)


def assert_loaders_are_used(options: AdapterOptions, tools: Collection[str] | None = None) -> None:
    """A function under a wrong name would never be called, and its tool would run without the check."""
    assert_known(options, AdapterOptions)
    assert_trigger(options.get("trigger"))
    unguarded = options.get("unguarded", ())
    if isinstance(unguarded, str):
        raise TypeError("`unguarded` is a list of tools' names.")
    for kind, loaders in (("facts", options.get("facts")), ("resource", options.get("resource"))):
        for name in loaders or ():
            if name in unguarded or (tools is not None and name not in tools):
                raise ValueError(f'`{kind}` names "{name}", which is not one of the guarded tools.')


def refusal_for_model(error: CountersignError) -> str:
    """What the model is told when the gate stopped its call."""
    if isinstance(error, NotApproved):
        return error.for_model
    # A missing key or a server that is away is the developer's to fix, and only the model would hear of it.
    logger.warning("%s", error)
    return str(error) if error.code == "unfilterable" else f"The tool was not run. {error}"


def _mark(piece: Piece) -> tuple[object, ...]:
    return piece["content"], piece["source"], piece.get("media_type"), piece.get("uri")


def _on_wire(message: Message, known: Collection[object]) -> JsonObject:
    calls = []
    for call in message.get("calls") or ():
        try:
            args = to_json(call["args"])
        except Inexact:
            args = {}  # That call was refused, which must not stop those after it.
        calls.append(present(id=call.get("id"), tool=call["tool"], args=args))
    pieces = sliced(piece for piece in message.get("pieces") or () if _mark(piece) not in known)
    role, id_, text = message["role"], message.get("id"), message.get("text")
    return present(role=role, id=id_, text=text, pieces=pieces, calls=calls or None)


class _ThreadCall:
    def __init__(self, options: AdapterOptions, use: ToolUse, is_async: bool) -> None:
        assert_trigger(options.get("trigger"))
        client = options.get("countersign") or _default_client()
        self._options, self._use, self._channel = options, use, client._channel
        self._driver: Driver = self._channel.awaiting if is_async else self._channel.blocking
        self._waiting = WaitOptions(
            facts=self._loader(options.get("facts")),
            resource=self._loader(options.get("resource")),
            wait=use.wait,
            on_pending=options.get("on_pending"),
            on_abort=options.get("on_abort", "withdraw"),
        )
        self._args = json_object({} if use.call["args"] is None else use.call["args"], "args")
        self._passage = Passage(
            self._channel.transport, self._channel.outbox, self._driver, self._waiting, self._args
        )
        self._where = {"thread": use.thread} if use.thread else {"run": use.run or str(uuid.uuid4())}
        self._name = json.dumps([use.principal, self._where])
        with _lock:
            self._threads = _threads.setdefault(client, OrderedDict())
            self._sent = self._threads.get(self._name, _Sent())

    def _loader(
        self, by_tool: Mapping[str, Callable[[JsonObject, Principal], object]] | None
    ) -> Callable[[JsonObject], object] | None:
        loader = (by_tool or {}).get(self._use.call["tool"])
        return (lambda args: loader(args, self._use.principal)) if loader else None

    async def check(self) -> Call:
        return (await self._submit(await self._body(loads=True, suspends=True)))["call"]

    async def run(self) -> Any:
        use, passage = self._use, self._passage
        body = await self._body(loads=passage.loads, suspends=passage.suspends)
        step = await passage.approve(await passage.submit(self._submit(body)), self._assert_fits)
        # Where nobody changed them, the tool gets the numbers as the model wrote them: 1.0 is not 1 to Python.
        args, fields = (
            from_json(step["redemption"]["args"], like=self._args),
            step["redemption"].get("fields"),
        )

        def execute() -> Any:
            # A call that was approved earlier is redeemed by its submit, with no check before.
            self._assert_fits(args)
            return use.execute(args, step.get("note"), fields)

        result = await passage.run(step, execute)
        pieces = await passage.report(step, lambda: (use.to_pieces(result), use.is_error(result)))
        if step.get("session_id") == self._sent.session_id:
            self._sent.pieces.update(map(_mark, pieces))
        return result

    def _assert_fits(self, approved: JsonObject) -> None:
        if not same_json(approved, self._args):
            assert_edit_fits(self._use.schema(), approved, self._args)

    async def _body(self, loads: bool, suspends: bool) -> JsonObject:
        use, args = self._use, self._args
        return await load(self._driver, self._waiting, "facts", args) | present(
            call=present(**{**use.call, "args": args}),
            redeem=self._passage.redeem,
            loads=loads or None,
            suspends=suspends or None,
        )

    async def _submit(self, body: JsonObject) -> Step:
        messages, sent = list(self._use.messages), self._sent
        if sent.cursor and messages[: len(sent.messages)] == sent.messages:
            try:
                return await self._send(body, messages, sent)
            except RequestRefused as error:
                if error.problem.get("reason") != "resend":
                    raise
        return await self._send(body, messages, _Sent(sent.session_id))

    async def _send(self, body: JsonObject, messages: list[Message], sent: _Sent) -> Step:
        # In this order: a parallel call's piece is queued before it is marked, so it cannot be left out of both.
        news = [_on_wire(message, sent.pieces) for message in messages[len(sent.messages) :]]
        found = [piece for piece in self._use.found if _mark(piece) not in sent.pieces]
        request, outbox = self._channel.transport.request, self._channel.outbox
        unsent = outbox.unsent((sent.session_id,))
        heading = present(
            **self._where,
            principal=self._use.principal,
            trigger=self._options["trigger"],
            system=prompts_of(self._options.get("system")) or None,
        )
        cursor, beside = sent.cursor, sliced(found)
        outside = beside + [piece for message in news for piece in message["pieces"]]
        reported = [piece for one in unsent for piece in one.report["pieces"]]
        if len(unsent) > _REPORTS_AT_ONCE or len(in_batches(outside + reported)) > 1:
            # What does not fit beside the call goes ahead of it.
            await outbox.flush(self._driver, (sent.session_id,))
            news = [{**message, "pieces": []} for message in news]
            for batch in in_batches(outside):
                ahead = heading | present(cursor=cursor, messages=news, found=batch)
                cursor = (await request(self._driver, "POST", "/threads/history", ahead, expect="cursor"))[
                    "cursor"
                ]
                news = []
            beside, unsent = [], []
        reports = [one.report for one in unsent]
        body = (
            heading
            | body
            | present(cursor=cursor, messages=news, found=beside or None, reports=reports or None)
        )
        step: Step = await request(self._driver, "POST", "/threads/calls", body, expect="next")
        outbox.stored(unsent)
        pieces = sent.pieces if step["session_id"] == sent.session_id else set()
        pieces.update(map(_mark, found))
        self._sent = _Sent(step["session_id"], step.get("cursor"), messages, pieces)
        with _lock:
            self._threads[self._name] = self._sent
            self._threads.move_to_end(self._name)
            if len(self._threads) > _CACHED_THREADS:
                self._threads.popitem(last=False)
        return step


def run_tool_use(options: AdapterOptions, use: ToolUse) -> Any:
    """Submits a model's tool call with its thread, and runs it once if it is approved."""
    return finish(_ThreadCall(options, use, is_async=False).run())


async def arun_tool_use(options: AdapterOptions, use: ToolUse) -> Any:
    return await _ThreadCall(options, use, is_async=True).run()


def check_tool_use(options: AdapterOptions, use: ToolUse) -> Call:
    """Submits without redeeming, for a framework that asks whether to pause. `run_tool_use` finds the same call."""
    return finish(_ThreadCall(options, use, is_async=False).check())


async def acheck_tool_use(options: AdapterOptions, use: ToolUse) -> Call:
    return await _ThreadCall(options, use, is_async=True).check()
