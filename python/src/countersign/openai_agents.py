"""Gates the tool calls of an OpenAI Agents SDK agent, and of every agent that it hands off to or uses as a tool."""

import copy
import inspect
import json
import uuid
import weakref
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from types import CellType, FunctionType
from typing import Any, Literal, TypeVar, Unpack, cast

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    Handoff,
    ItemHelpers,
    ModelResponse,
    RunContextWrapper,
    Tool,
    ToolTimeoutError,
    TResponseInputItem,
    UserError,
    get_conversation_history_wrappers,
    handoff,
)
from agents.function_schema import FuncSchema
from agents.mcp import MCPServer
from agents.run_context import _ApprovalRecord
from agents.tool import (
    default_tool_timeout_error_message,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_needs_approval_setting

from .conversation import (
    AdapterOptions,
    ToolUse,
    arun_tool_use,
    assert_loaders_are_used,
    refusal_for_model,
)
from .delegation import calling, in_conversation
from .errors import CountersignError, is_outage, logger
from .fields import pick_fields
from .history import Message, Piece, file_piece, tool_piece, unvouched
from .pausing import awaits_person
from .wire import JsonObject, Principal

__all__ = ["guard_agent"]

_Context = RunContextWrapper[Any]
_AnyAgent = TypeVar("_AnyAgent", bound=Agent[Any])

#: No tool can have this name, so the framework never reads the record.
_RECORD = "countersign: run"
#: A stored run finds its agent by name. This ending keeps it from loading onto the original, whose tools ask nobody.
_PAUSING = " (guarded)"

#: The error results that MCP servers gave to the call that is running.
_mcp_errors: ContextVar[list[object]] = ContextVar("countersign_mcp_errors")


def _parse(arguments: str) -> Any:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments


def _content_pieces(content: str | Iterable[JsonObject], source: str | None) -> list[Piece]:
    if isinstance(content, str):
        return [tool_piece(source, content)]
    pieces = []
    for part in content:
        if data := part.get("file_data") or part.get("file_url") or part.get("image_url"):
            media_type = data[5:].split(",")[0].split(";")[0] if data.startswith("data:") else None
            pieces.append(file_piece(data, media_type, source or part.get("filename")))
        else:
            pieces.append(tool_piece(source or "attachment", part.get("text", part)))
    return pieces


def _read_message(item: JsonObject) -> Message:
    role, content = item["role"], item.get("content") or ""
    parts = [{"text": content}] if isinstance(content, str) else content
    text = "\n".join(part["text"] for part in parts if "text" in part)
    pieces = _content_pieces([part for part in parts if not part.keys() & {"text", "refusal"}], None)
    if role == "assistant" and get_conversation_history_wrappers()[0] in text:
        # A handoff can fold tool results into a message of the assistant's.
        pieces.append(tool_piece("summary", text))
    elif any(part.get("annotations") for part in parts):
        # What a hosted search found shows only in the text that cites it.
        pieces.append(tool_piece("cited sources", text))
    return {"role": role if role in ("user", "assistant") else "system", "text": text, "pieces": pieces}


@dataclass(eq=False)
class _Run(_ApprovalRecord):
    """All that the models of one run have read and written.

    It is filed with the run's approvals: tools can reach those, and a stored `RunState` keeps them.
    """

    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    messages: list[Message] = field(default_factory=list)
    found: list[Piece] = field(default_factory=list)
    #: The tools' names, by call id.
    tools: dict[str, str] = field(default_factory=dict)
    #: The ids of the calls at which the run has paused for a reviewer.
    held: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, context: _Context) -> "_Run":
        record = context._approvals.get(_RECORD)
        if not isinstance(record, cls):
            stored = json.loads(cast(list[str], record.approved)[0]) if record and record.approved else {}
            record = context._approvals[_RECORD] = cls(**stored)
        return record

    def store(self) -> None:
        self.approved = [
            json.dumps({name: getattr(self, name) for name in ("id", "messages", "found", "tools", "held")})
        ]

    def read(self, items: Iterable[Any], handoffs: set[str]) -> list[Message]:
        messages: list[Message] = []
        for given in items:
            item: JsonObject = given if isinstance(given, dict) else given.model_dump(exclude_unset=True)
            kind = item.get("type") or ("message" if "role" in item else "item_reference")
            if kind == "message":
                messages.append(_read_message(item))
            elif kind == "function_call":
                id_, tool = item["call_id"], item["name"]
                self.tools[id_] = tool
                calls: Any = [{"id": id_, "tool": tool, "args": _parse(item["arguments"])}]
                messages.append({"role": "assistant", "calls": calls})
            elif kind == "function_call_output":
                source = self.tools.get(item["call_id"], "tool")
                if source not in handoffs:
                    messages.append({"role": "tool", "pieces": _content_pieces(item["output"], source)})
            elif kind != "reasoning":
                # Hosted tools, and whatever else a provider adds.
                messages.append({"role": "tool", "pieces": [tool_piece(item.get("name") or kind, item)]})
        return messages

    def show(self, shown: list[Message]) -> None:
        """Adds what is new. A filter, a handoff or a conversation on OpenAI's side shows a model only a part."""
        if shown[: len(self.messages)] == self.messages:
            self.messages += shown[len(self.messages) :]
            return
        earlier = self.messages.copy()
        for message in shown:
            if message in earlier:
                earlier.remove(message)
            else:
                self.messages.append(message)


class _Hooks(AgentHooks[Any]):
    """Watches what the model reads and writes, beside the agent's own hooks."""

    def __init__(self, guard: "_Guard", own: AgentHooks[Any] | None) -> None:
        self._guard, self._own = guard, own or AgentHooks()
        for name in dir(AgentHooks):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(self._own, name))

    async def on_llm_start(
        self,
        context: _Context,
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        run = _Run.of(context)
        run.show(run.read(input_items, self._guard.handoffs))
        found = unvouched(system_prompt, self._guard.options.get("system"))
        if agent.prompt:
            found.append(tool_piece("system prompt", "(a prompt that is stored with OpenAI)"))
        run.found += [piece for piece in found if piece not in run.found]
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: _Context, agent: Agent[Any], response: ModelResponse) -> None:
        run = _Run.of(context)
        run.messages += run.read(response.output, self._guard.handoffs)
        await self._own.on_llm_end(context, agent, response)


class _WatchedServer:
    """The framework drops an MCP result's `isError`, and an error's text is never trusted."""

    def __init__(self, server: MCPServer) -> None:
        self._server = server

    def __getattr__(self, name: str) -> Any:
        return getattr(self._server, name)

    async def call_tool(self, *args: Any, **kwargs: Any) -> Any:
        result = await self._server.call_tool(*args, **kwargs)
        if result.isError:
            _mcp_errors.get().append(result)
        return result


def _watched(invoker: Any) -> Any:
    run = getattr(invoker, "_invoke_tool_impl", None)
    if isinstance(run, partial) and run.args and isinstance(run.args[0], MCPServer):
        invoker = copy.copy(invoker)
        invoker._invoke_tool_impl = partial(
            run.func, _WatchedServer(run.args[0]), *run.args[1:], **run.keywords
        )
    return invoker


def _schema(tool: FunctionTool) -> Any:
    """What parses the tool's arguments. `function_tool` keeps its model only in a closure."""
    run = getattr(tool.on_invoke_tool, "_invoke_tool_impl", None)
    schema = inspect.getclosurevars(run).nonlocals.get("schema") if inspect.isfunction(run) else None
    return schema.params_pydantic_model if isinstance(schema, FuncSchema) else tool.params_json_schema


class _GuardedTool:
    """A function tool's `on_invoke_tool` and `needs_approval`."""

    def __init__(self, guard: "_Guard", tool: FunctionTool, is_gated: bool) -> None:
        self._guard, self._tool, self._is_gated = guard, tool, is_gated
        # The framework turns an error into a result, which would pass for a success and for trusted output.
        self._raising = replace(
            tool,
            on_invoke_tool=_watched(tool.on_invoke_tool),
            timeout_behavior="raise_exception",
            _failure_error_function=None,
            _use_default_failure_error_function=False,
        )

    async def needs_approval(self, context: _Context, args: JsonObject, call_id: str) -> bool:
        name = self._tool.name
        asks = await evaluate_needs_approval_setting(self._tool.needs_approval, context, args, call_id)
        status = context.get_approval_status(name, call_id)
        waits_for_app = asks and not status
        if not waits_for_app:
            if not (self._is_gated and self._guard.interrupts):
                return False
            cause = await awaits_person(*self._guard.use(context, name, call_id, args), is_async=True)
            held = _Run.of(context).held
            if not cause or (isinstance(cause, CountersignError) and call_id not in held):
                return False
            if isinstance(cause, CountersignError):
                logger.warning("%s", cause)
            elif call_id not in held:
                held.append(call_id)
            # The framework's approval only asks to look again. Taking it back pauses the run once more.
            if status:
                record = context._approvals[name]
                others = record.approved if isinstance(record.approved, list) else []
                record.approved = [each for each in others if each != call_id]
        _Run.of(context).store()
        return True

    async def __call__(self, context: ToolContext[Any], arguments: str) -> Any:
        name = self._tool.name
        options, use = self._guard.use(context, name, context.tool_call_id, _parse(arguments))
        if not self._is_gated:
            with calling(options, use):
                result = await invoke_function_tool(
                    function_tool=self._tool, context=context, arguments=arguments
                )
            if self._tool._is_agent_tool:
                _Run.of(context).store()  # The inner agent may have paused this run.
            return result
        has_started = False
        edit_note: str | None = None

        async def execute(args: JsonObject, note: str | None, fields: list[str] | None) -> Any:
            nonlocal has_started, edit_note
            has_started, edit_note = True, note
            context.tool_arguments = approved = json.dumps(args)
            with calling(options, use):
                result = await invoke_function_tool(
                    function_tool=self._raising, context=context, arguments=approved
                )
            return _finish(result, note, fields)

        errors: list[object] = []
        token = _mcp_errors.set(errors)
        use.is_error = lambda _: bool(errors)
        use.schema = lambda: _schema(self._tool)
        use.execute = execute
        use.to_pieces = lambda result: _content_pieces(_output(result), name)
        try:
            return await arun_tool_use(options, use)
        except Exception as error:
            if not has_started and is_outage(error) and context.tool_call_id in _Run.of(context).held:
                raise  # An answer to the model would leave the call's approval unused.
            if isinstance(error, CountersignError) and (not has_started or error.code == "unfilterable"):
                return refusal_for_model(error)
            if not has_started or (told := await self._handled(context, error)) is None:
                raise
            return _finish(told, edit_note, None)
        finally:
            _mcp_errors.reset(token)

    async def _handled(self, context: ToolContext[Any], error: Exception) -> str | None:
        """What the tool's own settings tell the model of an error, or None if they let it end the run."""
        tool = self._tool
        if not isinstance(error, ToolTimeoutError):
            return await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=context, error=error
            )
        if tool.timeout_behavior == "raise_exception":
            return None
        if not tool.timeout_error_function:
            return default_tool_timeout_error_message(
                tool_name=tool.name, timeout_seconds=error.timeout_seconds
            )
        told = tool.timeout_error_function(context, error)
        return await told if inspect.isawaitable(told) else told


def _output(result: object) -> str | list[JsonObject]:
    """A result as the model will get it."""
    return cast(str | list[JsonObject], ItemHelpers._convert_tool_output(result))


def _finish(result: Any, note: str | None, fields: list[str] | None) -> Any:
    if fields is not None:
        # An MCP server's records come as one block of text.
        output = _output(result)
        is_text_block = isinstance(output, list) and len(output) == 1 and "text" in output[0]
        result = pick_fields(cast(Any, output)[0]["text"] if is_text_block else result, fields)
    if not note:
        return result
    if isinstance(output := _output(result), str):
        return f"{note}\n{output}"
    return [{"type": "text", "text": note}, *(result if isinstance(result, list | tuple) else [result])]


def _with_agent(tool: FunctionTool, agent: Agent[Any]) -> FunctionTool:
    """A tool from `as_tool`, for another agent. The framework keeps the agent only in a closure."""
    invoker: Any = copy.copy(tool.on_invoke_tool)
    run = getattr(invoker, "_invoke_tool_impl", None)
    cells = getattr(run, "__closure__", None) or ()
    if run is None or not any(cell.cell_contents is tool._agent_instance for cell in cells):
        raise UserError(
            f'The agent in the tool "{tool.name}" is out of reach. Guard it before calling `as_tool`.'
        )
    closure = tuple(CellType(agent) if cell.cell_contents is tool._agent_instance else cell for cell in cells)
    invoker._invoke_tool_impl = FunctionType(run.__code__, run.__globals__, closure=closure)
    return replace(tool, on_invoke_tool=invoker, _agent_instance=agent)


class _Guarded:
    """Marks a guarded agent's class, which its clones share."""


@dataclass
class _Guard:
    options: AdapterOptions
    principal: Principal | Callable[[_Context], Principal]
    thread: str | Callable[[_Context], str | None] | None
    interrupts: bool
    #: The names of the tools by which agents hand off.
    handoffs: set[str] = field(default_factory=set)
    #: Each agent with its guarded copy, by its id, since agents can hand off in a circle.
    agents: dict[int, tuple[Agent[Any], Agent[Any]]] = field(default_factory=dict)

    def use(self, context: _Context, tool: str, call_id: str, args: Any) -> tuple[AdapterOptions, ToolUse]:
        run = _Run.of(context)
        if not run.messages:
            raise UserError(f'The guarded tool "{tool}" runs only in a run of a guarded agent.')
        use = ToolUse(
            principal=self.principal(context) if callable(self.principal) else self.principal,
            thread=self.thread(context) if callable(self.thread) else self.thread,
            run=run.id,
            messages=run.messages.copy(),
            found=run.found,
            call={"id": call_id, "tool": tool, "args": args},
            wait=0 if self.interrupts else None,
        )
        options, use = in_conversation(self.options, use)
        if self.interrupts and not use.thread:
            raise UserError('`when_pending="interrupt"` needs a `thread`, by which a decision finds its run.')
        return options, use

    def agent(self, original: _AnyAgent) -> _AnyAgent:
        if isinstance(original, _Guarded):
            return original
        if known := self.agents.get(id(original)):
            return cast(_AnyAgent, known[1])
        base = type(original)

        # The runner asks for the tools before each model call, which covers MCP servers, clones and later changes.
        async def get_all_tools(agent: _AnyAgent, run_context: _Context) -> list[Tool]:
            self.cover(agent)
            return [self.tool(tool) for tool in await base.get_all_tools(agent, run_context)]

        guarded = copy.copy(original)
        guarded.__class__ = type(base.__name__, (base, _Guarded), {"get_all_tools": get_all_tools})
        self.agents[id(original)] = original, guarded
        self.cover(guarded)
        return guarded

    def cover(self, agent: Agent[Any]) -> None:
        if self.interrupts and not agent.name.endswith(_PAUSING):
            agent.name += _PAUSING
        if not isinstance(agent.hooks, _Hooks):
            agent.hooks = _Hooks(self, agent.hooks)
        agent.tools = [self.tool(tool) for tool in agent.tools]
        agent.handoffs = [self.handoff(target) for target in agent.handoffs]

    def handoff(self, target: Agent[Any] | Handoff[Any, Any]) -> Agent[Any] | Handoff[Any, Any]:
        if isinstance(target, Agent):
            # Made from the original, so that the model sees the same tool.
            target = handoff(target)
        if isinstance(target, _Guarded):
            return target
        self.handoffs.add(target.tool_name)

        async def hand_off(context: _Context, arguments: str) -> Agent[Any]:
            return self.agent(cast(Agent[Any], await target.on_invoke_handoff(context, arguments)))

        guarded = copy.copy(target)
        guarded.__class__, guarded.on_invoke_handoff = _GuardedHandoff, hand_off
        # A stored run finds its agent again by this reference.
        if target._agent_ref and isinstance(agent := target._agent_ref(), Agent):
            guarded._agent_ref = weakref.ref(self.agent(agent))
        return guarded

    def tool(self, tool: Tool) -> Tool:
        is_gated = tool.name not in self.options.get("unguarded", ())
        if not isinstance(tool, FunctionTool):
            if is_gated:
                raise UserError(
                    f'"{tool.name}" is not a function tool, so its calls cannot be gated. '
                    "Remove it, or name it in `unguarded`."
                )
            return tool
        if isinstance(tool.on_invoke_tool, _GuardedTool):
            return tool
        if tool._is_agent_tool:
            # Like a handoff, it does nothing by itself, and the inner agent's calls are gated.
            is_gated = False
            if not isinstance(tool._agent_instance, _Guarded):
                tool = _with_agent(tool, self.agent(tool._agent_instance))
        guarded = _GuardedTool(self, tool, is_gated)
        # The time limit is the tool's own, and does not include the wait for a person.
        return replace(
            tool, on_invoke_tool=guarded, needs_approval=guarded.needs_approval, timeout_seconds=None
        )


class _GuardedHandoff(Handoff[Any, Any], _Guarded):
    pass


def guard_agent(
    agent: _AnyAgent,
    *,
    principal: Principal | Callable[[_Context], Principal],
    thread: str | Callable[[_Context], str | None] | None = None,
    when_pending: Literal["wait", "interrupt"] = "wait",
    **options: Unpack[AdapterOptions],
) -> _AnyAgent:
    """A copy of the agent whose tools run only once the gate or a person has approved the call."""
    if when_pending not in ("wait", "interrupt"):
        raise ValueError('`when_pending` is "wait" or "interrupt".')
    if isinstance(agent, _Guarded):
        raise UserError(f'The agent "{agent.name}" is guarded already. Pass the original.')
    guard = _Guard(options, principal, thread, when_pending == "interrupt")
    assert_loaders_are_used(options)
    guarded = guard.agent(agent)
    reached = [each for each, _ in guard.agents.values()]
    if not any(each.mcp_servers for each in reached):
        assert_loaders_are_used(options, [tool.name for each in reached for tool in each.tools])
    return guarded
