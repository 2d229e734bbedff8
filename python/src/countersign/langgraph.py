"""Gates the tool calls of a LangChain agent, or of a LangGraph `ToolNode`."""

import json
import operator
import uuid
import weakref
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NotRequired, TypedDict, Unpack, cast

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode, ToolRuntime
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt
from pydantic import create_model

from .conversation import (
    AdapterOptions,
    ToolUse,
    arun_tool_use,
    assert_loaders_are_used,
    refusal_for_model,
    run_tool_use,
)
from .delegation import calling, in_conversation
from .drivers import finish
from .errors import CountersignError, NotApproved, StillPending, is_outage, logger
from .fields import pick_fields
from .history import Message, Piece, file_piece, tool_piece, unvouched
from .pausing import awaits_person
from .wire import Call, JsonObject, Principal

__all__ = ["CountersignMiddleware", "GuardedToolNode", "OutageInterrupt", "ReviewInterrupt"]

_Answer = ToolMessage | Command[Any]
_Principal = Principal | Callable[[ToolRuntime[Any, Any]], Principal]
_WhenPending = Literal["wait", "interrupt"]

_PAUSED = "The tool interrupted its graph."
_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "human": "user",
    "ai": "assistant",
}


class ReviewInterrupt(TypedDict):
    """The value of the interrupt that a held call raises."""

    type: Literal["countersign"]
    call_id: str
    tool: str
    review_url: str
    expires_at: str


class OutageInterrupt(TypedDict):
    """The value of the interrupt that a call raises if the server cannot be asked about it."""

    type: Literal["countersign"]
    tool: str
    error: str


def _text(message: BaseMessage) -> str:
    return message.content if isinstance(message.content, str) else str(message.text)


def _block_pieces(message: BaseMessage, source: str | None = None) -> list[Piece]:
    if isinstance(message.content, str) and not message.additional_kwargs:
        return []
    pieces = []
    for block in cast(list[JsonObject], message.content_blocks):
        kind = block["type"]
        is_models_own = kind not in ("server_tool_result", "non_standard") and isinstance(message, AIMessage)
        if kind == "text" or is_models_own:
            continue
        if data := block.get("base64") or block.get("url"):
            pieces.append(file_piece(data, block.get("mime_type"), source))
        else:
            pieces.append(tool_piece(source or kind, block.get("text", block)))
    return pieces


def _read(message: BaseMessage) -> Message:
    # LangChain files a model's summary of the history as a human message.
    kind = "summary" if message.additional_kwargs.get("lc_source") else message.type
    role = _ROLES.get(kind.removesuffix("MessageChunk").lower())
    if not role:
        pieces = [tool_piece(message.name, _text(message)), *_block_pieces(message, message.name)]
        return {"role": "tool", "pieces": pieces}
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return {
        "role": role,
        "id": message.id,
        "text": _text(message),
        "pieces": _block_pieces(message),
        "calls": [{"id": call["id"], "tool": call["name"], "args": call["args"]} for call in calls],
    }


def _field(state: object, name: str) -> Any:
    return state.get(name) if isinstance(state, dict) else getattr(state, name, None)


def _schema(tool: BaseTool | None) -> Any:
    """What parses the arguments that the model writes. Injected ones are not there yet."""
    if tool is None or tool.args_schema is None or isinstance(tool.args_schema, dict):
        return (tool and tool.args_schema) or {}
    whole: Any = tool.args_schema
    if not hasattr(whole, "model_validate"):
        return whole.schema()  # Pydantic 1
    injected: dict[str, Any] = dict.fromkeys(whole.model_fields.keys() - tool.args.keys(), (Any, None))
    return create_model(whole.__name__, __base__=whole, **injected)


_runs: dict[int, str] = {}


def _run_of(first: BaseMessage) -> str:
    """Without a thread, the first message's object is all that the calls of one run share."""
    if id(first) not in _runs:
        weakref.finalize(first, _runs.pop, id(first), None)
    return _runs.setdefault(id(first), str(uuid.uuid4()))


def _pause(cause: Call | CountersignError, tool: str) -> None:
    value: ReviewInterrupt | OutageInterrupt
    if isinstance(cause, CountersignError):
        logger.warning("%s", cause)
        value = OutageInterrupt(type="countersign", tool=tool, error=str(cause))
    else:
        value = ReviewInterrupt(
            type="countersign",
            call_id=cause["id"],
            tool=tool,
            review_url=cause["review_url"],
            expires_at=cause["expires_at"],
        )
    # Resume values are used up unread until `interrupt` raises: only the server's word approves.
    while True:
        interrupt(value)


class _Gate:
    def __init__(
        self,
        options: AdapterOptions,
        principal: _Principal,
        when_pending: _WhenPending,
        messages_key: str = "messages",
    ) -> None:
        if when_pending not in ("wait", "interrupt"):
            raise ValueError('`when_pending` is "wait" or "interrupt".')
        self.options, self.principal, self.messages_key = options, principal, messages_key
        self.interrupts = when_pending == "interrupt"

    def guards(self, call: ToolCall) -> bool:
        return call["name"] not in self.options.get("unguarded", ())

    def use(self, call: ToolCall, runtime: ToolRuntime[Any, Any]) -> tuple[AdapterOptions, ToolUse]:
        state = runtime.state
        history = state if isinstance(state, list) else _field(state, self.messages_key)
        if not history or _field(history[-1], "type") == "tool_call":
            raise ValueError(f'The tool "{call["name"]}" runs only where the state has the messages.')
        messages = convert_to_messages(history)
        settings = runtime.config.get("configurable", {})
        if self.interrupts and not settings.get("__pregel_checkpointer"):
            raise ValueError('`when_pending="interrupt"` needs a checkpointer, or the run could never go on.')
        thread = settings.get("thread_id")
        use = ToolUse(
            principal=self.principal(runtime) if callable(self.principal) else self.principal,
            thread=None if thread is None else str(thread),
            run=_run_of(next((each for each in history if isinstance(each, BaseMessage)), messages[0])),
            messages=[_read(message) for message in messages],
            found=_field(state, "countersign_found") or (),
            call={"id": call["id"], "tool": call["name"], "args": call["args"]},
            wait=0 if self.interrupts else None,
        )
        return in_conversation(self.options, use)

    def run(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]) -> _Answer:
        call = _GraphCall(self, request)
        if not self.guards(request.tool_call):
            with calling(call.options, call.use):
                return handler(request)

        def execute(args: JsonObject, note: str | None, fields: list[str] | None) -> _Answer:
            with call.running(args) as approved:
                return call.finish(handler(approved), note, fields)

        call.use.execute = execute
        while True:
            try:
                return cast(_Answer, run_tool_use(call.options, call.use))
            except CountersignError as error:
                if refusal := call.stopped(error):
                    return refusal

    async def arun(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        call = _GraphCall(self, request)
        if not self.guards(request.tool_call):
            with calling(call.options, call.use):
                return await handler(request)

        async def execute(args: JsonObject, note: str | None, fields: list[str] | None) -> _Answer:
            with call.running(args) as approved:
                return call.finish(await handler(approved), note, fields)

        call.use.execute = execute
        while True:
            try:
                return cast(_Answer, await arun_tool_use(call.options, call.use))
            except CountersignError as error:
                if refusal := call.stopped(error):
                    return refusal


class _GraphCall:
    """What a call needs whether it is awaited or not."""

    def __init__(self, gate: _Gate, request: ToolCallRequest) -> None:
        self.options, self.use = gate.use(request.tool_call, request.runtime)
        self.use.to_pieces = lambda answer: [
            piece for message in self._results(answer) for piece in _read(message)["pieces"]
        ]
        self.use.is_error = lambda answer: any(each.status == "error" for each in self._results(answer))
        self.use.schema = lambda: _schema(request.tool)
        self._request, self._messages_key = request, gate.messages_key
        self._interrupts = gate.interrupts
        self._has_started = False
        self._own_pause: GraphBubbleUp | None = None

    def _results(self, answer: _Answer) -> list[ToolMessage]:
        found: Any = answer.update if isinstance(answer, Command) else answer
        if not isinstance(found, list | ToolMessage):
            found = _field(found, self._messages_key)
        return [each for each in (found if isinstance(found, list) else [found]) if type(each) is ToolMessage]

    @contextmanager
    def running(self, args: JsonObject) -> Iterator[ToolCallRequest]:
        self._has_started = True
        try:
            with calling(self.options, self.use):
                yield self._request.override(tool_call={**self._request.tool_call, "args": args})
        except GraphBubbleUp as pause:
            self._own_pause = pause
            raise CountersignError("paused", _PAUSED) from None

    def finish(self, answer: _Answer, note: str | None, fields: list[str] | None) -> _Answer:
        if fields is not None and isinstance(answer, Command):
            # A command can write to any part of the graph's state, where no field list reaches.
            message = (
                "The tool ran, but its result is withheld: a tool with `fields` cannot return a Command."
            )
            raise CountersignError("unfilterable", message)
        for result in self._results(answer):
            if fields is not None and result.status != "error":
                # LangChain leaves an empty list of records as it is.
                result.content = pick_fields(_text(result) if result.content else "[]", fields)
                result.artifact = pick_fields(result.artifact, fields)
            if note and isinstance(result.content, str):
                result.content = f"{note}\n{result.content}"
            elif note:
                result.content = [{"type": "text", "text": note}, *result.content]
        return answer

    def stopped(self, error: CountersignError) -> ToolMessage | None:
        """What the model is told, or None if the call is to be made anew."""
        if self._own_pause:
            raise self._own_pause from None
        if self._has_started and error.code != "unfilterable":
            raise error
        if isinstance(error, StillPending):
            _pause(error.call, self.use.call["tool"])
        if self._interrupts and is_outage(error):
            # The call may have an approval, which an answer to the model would leave unused.
            _pause(error, self.use.call["tool"])
        if isinstance(error, NotApproved) and _field(_field(error.call, "outcome"), "summary") == _PAUSED:
            # A tool that interrupted starts again from the top on resume, and that is a new call.
            self.use.call = {**self.use.call, "attempt": self.use.call.get("attempt", 0) + 1}
            return None
        call = self._request.tool_call
        return ToolMessage(
            refusal_for_model(error), tool_call_id=call["id"], name=call["name"], status="error"
        )


class _State(AgentState[Any]):
    #: Outside text that the model was given beside the messages. A checkpoint keeps it for the next process.
    countersign_found: NotRequired[Annotated[list[Piece], PrivateStateAttr, operator.add]]


class CountersignMiddleware(AgentMiddleware[_State, Any]):
    """Gates every tool call of a `create_agent` agent. List it last, so that no other changes an approved call."""

    state_schema = _State

    def __init__(
        self, *, principal: _Principal, when_pending: _WhenPending = "wait", **options: Unpack[AdapterOptions]
    ) -> None:
        assert_loaders_are_used(options)
        self._gate = _Gate(options, principal, when_pending)

    def _with_found(
        self, request: ModelRequest[Any], response: ModelResponse[Any]
    ) -> ModelResponse[Any] | ExtendedModelResponse[Any]:
        history = request.state["messages"]
        stored = set(map(id, history))
        added: list[BaseMessage] = [message for message in request.messages if id(message) not in stored]
        if added:
            # A copy that only gains a cache mark shows the model nothing new.
            known = {_content(message) for message in history}
            added = [message for message in added if _content(message) not in known]
        system, earlier = self._gate.options.get("system"), _field(request.state, "countersign_found") or ()
        found = [
            piece
            for message in filter(None, [request.system_message, *added])
            for piece in [*unvouched(_text(message), system), *_block_pieces(message)]
            if piece not in earlier
        ]
        return (
            ExtendedModelResponse(response, Command(update={"countersign_found": found}))
            if found
            else response
        )

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any] | ExtendedModelResponse[Any]:
        return self._with_found(request, handler(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any] | ExtendedModelResponse[Any]:
        return self._with_found(request, await handler(request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]
    ) -> _Answer:
        return self._gate.run(request, handler)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        return await self._gate.arun(request, handler)


def _content(message: BaseMessage) -> tuple[str, str]:
    return _text(message), json.dumps(_block_pieces(message))


class _Escape(BaseException):
    """Carries an interrupt past `handle_tool_errors`, which would take it for the tool's error."""

    def __init__(self, pause: GraphBubbleUp) -> None:
        self.pause = pause


class GuardedToolNode(ToolNode):
    """A `ToolNode` whose tools run only once the gate or a person has approved the call."""

    def __init__(
        self,
        tools: Sequence[BaseTool | Callable[..., Any]],
        *,
        principal: _Principal,
        when_pending: _WhenPending = "wait",
        name: str = "tools",
        messages_key: str = "messages",
        handle_tool_errors: Any = None,
        **options: Unpack[AdapterOptions],
    ) -> None:
        gate = self._gate = _Gate(options, principal, when_pending, messages_key)

        def run(request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]) -> _Answer:
            try:
                return gate.run(request, handler)
            except GraphBubbleUp as pause:
                raise _Escape(pause) from None

        async def arun(
            request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
        ) -> _Answer:
            try:
                return await gate.arun(request, handler)
            except GraphBubbleUp as pause:
                raise _Escape(pause) from None

        errors = {} if handle_tool_errors is None else {"handle_tool_errors": handle_tool_errors}
        super().__init__(
            tools, name=name, messages_key=messages_key, wrap_tool_call=run, awrap_tool_call=arun, **errors
        )
        assert_loaders_are_used(options, self.tools_by_name)

    def _parallel_uses(
        self, input: Any, config: RunnableConfig, runtime: Runtime[Any]
    ) -> list[tuple[AdapterOptions, ToolUse]]:
        """A resumed node repeats all its calls, so none may run while another is held."""
        calls, _ = self._parse_input(input)
        if not self._gate.interrupts or len(calls) < 2:
            return []
        state, writer = self._extract_state(input), runtime.stream_writer
        return [
            self._gate.use(
                call, ToolRuntime(state, runtime.context, config, writer, call["id"], runtime.store)
            )
            for call in filter(self._gate.guards, calls)
        ]

    def _func(self, input: Any, config: RunnableConfig, runtime: Runtime[Any]) -> Any:
        for use, held in [
            (use, finish(awaits_person(options, use, is_async=False)))
            for options, use in self._parallel_uses(input, config, runtime)
        ]:
            if held:
                _pause(held, use.call["tool"])
        try:
            return super()._func(input, config, runtime)
        except _Escape as escape:
            raise escape.pause from None

    async def _afunc(self, input: Any, config: RunnableConfig, runtime: Runtime[Any]) -> Any:
        for use, held in [
            (use, await awaits_person(options, use, is_async=True))
            for options, use in self._parallel_uses(input, config, runtime)
        ]:
            if held:
                _pause(held, use.call["tool"])
        try:
            return await super()._afunc(input, config, runtime)
        except _Escape as escape:
            raise escape.pause from None
