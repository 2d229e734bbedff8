import { AsyncLocalStorage } from "node:async_hooks";
import {
  Agent,
  type AgentInputItem,
  type CallModelInputFilter,
  type FunctionTool,
  MCPServerSSE,
  MCPServerStdio,
  MCPServerStreamableHttp,
  type Model,
  type RunContext,
  Runner,
  RunState,
  RunToolApprovalItem,
  type Tool,
} from "@openai/agents";
import { toSmartString } from "@openai/agents/utils";
import {
  assertLoadersAreUsed,
  messageOf,
  refusalForModel,
  runToolUse,
  type ToolUse,
} from "./conversation.js";
import { assertEditIsKept, EditRefused } from "./edits.js";
import { isOutage } from "./errors.js";
import { pickFields } from "./fields.js";
import { type Piece, toolPiece } from "./history.js";
import { CountersignError, StillPending } from "./index.js";
import { invokeTool, watchMcpServer } from "./openai-agents-errors.js";
import { contentPiece, isContent, parseArguments, qualifiedName } from "./openai-agents-items.js";
import { asItems, type Caller, GuardedRun } from "./openai-agents-run.js";
import { assertCanInterrupt, heldCall, type ProposedUse, type ThreadOptions } from "./pausing.js";

export type GuardRunnerOptions = ThreadOptions;

type Details = Parameters<FunctionTool["invoke"]>[2];

/** Where in a guarded run the current code is. `run` is unset until the outermost run has started. */
interface Scope {
  options: GuardRunnerOptions;
  run?: GuardedRun;
  caller?: Caller;
  /** The agent whose turn it is. */
  turn?: { agent: Agent; context: RunContext };
}

const scopes = new AsyncLocalStorage<Scope>();
const originals = new WeakMap<Tool, Tool>();
const hooked = new WeakSet<object>();

function copyWith<Value extends object>(value: Value, changes: Partial<Value>): Value {
  const properties = Object.getOwnPropertyDescriptors;
  return Object.create(Object.getPrototypeOf(value), { ...properties(value), ...properties(changes) });
}

function nameOf(tool: Tool): string {
  const key = Object.getOwnPropertySymbols(tool).find((key) => key.description === "functionToolNamespace");
  return qualifiedName(tool.name, key && Reflect.get(tool, key));
}

/** A tool's output as content, if that is how the model gets it. */
function contentOf(tool: FunctionTool, output: unknown): Record<string, unknown>[] | undefined {
  const parts = [output].flat();
  return !tool.outputSchema && parts.length > 0 && parts.every(isContent) ? parts : undefined;
}

function outputPieces(tool: FunctionTool, output: unknown): Piece[] {
  const name = nameOf(tool);
  const content = contentOf(tool, output);
  if (content) return content.map((part) => contentPiece(name, part));
  return [toolPiece(name, tool.outputSchema ? JSON.stringify(output) : toSmartString(output))];
}

function keepFields(tool: FunctionTool, output: unknown, fields: string[]): unknown {
  const content = contentOf(tool, output);
  if (!content) return pickFields(output, fields);
  // An image or a file is no record, so it is refused as text that is not JSON would be.
  return content.map(({ text = "" }) => ({ type: "text", text: pickFields(text, fields) }));
}

/** An error's text reaches the model as it is, but records in it are cut like any others. */
function keepFieldsOfError(tool: FunctionTool, output: unknown, fields: string[]): unknown {
  try {
    return keepFields(tool, output, fields);
  } catch {
    return output;
  }
}

function withNote(tool: FunctionTool, output: unknown, note: string): unknown {
  const content = contentOf(tool, output);
  return content ? [{ type: "text", text: note }, ...content] : `${note}\n${toSmartString(output)}`;
}

function useOf(run: GuardedRun, tool: Tool, id: string | undefined, args: unknown): ProposedUse {
  const { principal, thread } = run.options;
  const { messages, found } = run.stepOf(id);
  const toolCall = { id, name: nameOf(tool), args };
  return { principal, thread, messages, found, toolCall, attempt: run.attempt, signal: undefined };
}

function asCaller<Result>(
  run: GuardedRun,
  details: Details,
  isAgentTool: boolean,
  work: () => Result,
): Result {
  const callId = details?.toolCall?.callId;
  const caller = { step: run.stepOf(callId), callId, isAgentTool };
  return scopes.run({ options: run.options, run, caller }, work);
}

async function gate(
  run: GuardedRun,
  tool: FunctionTool,
  runContext: RunContext,
  input: string,
  given: Details = {},
): Promise<unknown> {
  let isError = false;
  let hasStarted = false;
  const execute: ToolUse<unknown>["execute"] = async (args, note, fields) => {
    if (note) assertEditIsKept(tool.parameters, args);
    hasStarted = true;
    const input = JSON.stringify(args);
    const toolCall = given.toolCall && { ...given.toolCall, arguments: input };
    const details = note ? copyWith(given, { toolCall }) : given;
    const result = await asCaller(run, details, false, () =>
      invokeTool({ tool, runContext, input, details }),
    );
    isError = result.mayHaveFailed;
    const keep = result.hasFailed ? keepFieldsOfError : keepFields;
    const kept = fields ? keep(tool, result.output, fields) : result.output;
    return note ? withNote(tool, kept, note) : kept;
  };
  try {
    return await runToolUse(run.options, {
      ...useOf(run, tool, given.toolCall?.callId, JSON.parse(input)),
      signal: given.signal,
      waitMs: run.suspends ? 0 : undefined,
      execute,
      toPieces: (output) => outputPieces(tool, output),
      isError: () => isError,
    });
  } catch (error) {
    if (given.signal?.aborted) throw error;
    // An answer to the model would end the call's part in the run, and nothing would take up its approval.
    if (error instanceof StillPending) run.halt(error);
    if (!hasStarted && isOutage(error) && run.stepOf(given.toolCall?.callId).isResumed) run.halt(error);
    if (error instanceof CountersignError) return refusalForModel(error);
    if (error instanceof EditRefused) return error.message;
    if (hasStarted) throw error;
    return `The tool was not run. ${messageOf(error)}`;
  }
}

function guardFunction(run: GuardedRun, tool: FunctionTool): FunctionTool {
  // `asTool` only starts a run, whose own tools are gated.
  if ("on" in tool) {
    return copyWith<FunctionTool>(tool, {
      async invoke(context, input, details) {
        const output = await asCaller(run, details, true, () => tool.invoke(context, input, details));
        run.throwIfHalted();
        return output;
      },
    });
  }
  if (run.options.unguarded?.includes(nameOf(tool))) return tool;
  const needsApproval: FunctionTool["needsApproval"] = async (context, args, callId) => {
    const held = await heldCall(
      run.options,
      () => useOf(run, tool, callId, args),
      run.stepOf(callId).isResumed,
    ).catch((error: unknown) => run.halt(error));
    return held !== undefined || tool.needsApproval(context, args, callId);
  };
  return copyWith(tool, {
    invoke: (context, input, details) => gate(run, tool, context, input, details),
    needsApproval: run.suspends ? needsApproval : tool.needsApproval,
    // The tool's time starts once it is approved.
    timeoutMs: undefined,
  });
}

function guardTool<Given extends Tool>(run: GuardedRun, given: Given): Given {
  const tool = originals.get(given) ?? given;
  if (tool.type === "function") {
    const guarded = guardFunction(run, tool as FunctionTool);
    originals.set(guarded, tool);
    return guarded as Given;
  }
  if (run.options.unguarded?.includes(tool.name)) return given;
  throw new Error(
    `The tool "${tool.name}" is not a function tool, so it cannot be guarded. ` +
      `Accept that with unguarded: ["${tool.name}"].`,
  );
}

/** The SDK asks a person about arguments that are no JSON object. No call is held for those, so nobody would answer. */
function passMalformed({ turn }: Scope, run: GuardedRun, output: AgentInputItem[]): void {
  if (!turn || !run.suspends) return;
  for (const item of output) {
    if (item.type !== "function_call" || parseArguments(item.arguments)?.constructor === Object) continue;
    const message = "The tool was not run. Its arguments must be a JSON object.";
    turn.context.rejectTool(new RunToolApprovalItem(item, turn.agent), { message });
  }
}

function hookOnce<Target extends object>(target: Target, hook: (target: Target) => void): void {
  if (hooked.has(target)) return;
  hook(target);
  hooked.add(target);
}

function watchRequest(request: Parameters<Model["getResponse"]>[0]): (output: AgentInputItem[]) => void {
  const scope = scopes.getStore();
  // A tool may use the same model for ends of its own.
  if (!scope?.run || scope.caller) return () => {};
  const { run } = scope;
  const answered = run.watch(request);
  return (output) => {
    answered(output);
    passMalformed(scope, run, output);
  };
}

function watchModel(given: string | Model | undefined): void {
  if (typeof given !== "object") return;
  hookOnce(given, (model) => {
    const { getResponse, getStreamedResponse } = model;
    model.getResponse = async (request) => {
      const answered = watchRequest(request);
      const response = await getResponse.call(model, request);
      answered(response.output);
      return response;
    };
    model.getStreamedResponse = async function* (request) {
      const answered = watchRequest(request);
      for await (const event of getStreamedResponse.call(model, request)) {
        if (event.type === "response_done") answered(event.response.output);
        yield event;
      }
    };
  });
}

function watchModelsOf({ config }: Runner): void {
  watchModel(config.model);
  hookOnce(config.modelProvider, (provider) => {
    const { getModel } = provider;
    provider.getModel = async (name) => {
      const model = await getModel.call(provider, name);
      watchModel(model);
      return model;
    };
  });
}

function watchMcpServers({ mcpServers }: Agent): void {
  for (const server of mcpServers) hookOnce(server, watchMcpServer);
}

/** A stored run was read outside the guard, so the calls that it is about to make still point at the bare tools. */
function takeUp(run: GuardedRun, state: RunState<unknown, Agent>): void {
  watchMcpServers(state.currentAgent);
  for (const tool of state.currentAgent.tools) guardTool(run, tool);
  const waiting = state._lastProcessedResponse?.functions ?? [];
  for (const call of waiting) call.tool = guardTool(run, call.tool);
  // The history leaves out calls that have no result yet.
  const { history } = state;
  const isShown = (call: AgentInputItem & { callId: string }): boolean =>
    history.some((item) => item.type === "function_call" && item.callId === call.callId);
  run.begin([...history, ...waiting.map(({ toolCall }) => toolCall).filter((call) => !isShown(call))], true);
}

function watchFilter(run: GuardedRun, filter: CallModelInputFilter): CallModelInputFilter {
  const watched: CallModelInputFilter = (call) => {
    run.unfiltered = structuredClone(call.modelData.input);
    return filter(call);
  };
  return Object.assign(watched, filter);
}

/**
 * The SDK has no middleware, and an agent behind `asTool` or in a tool's own code cannot be reached from the outer
 * one. So the guard hooks the methods that every run passes through. Outside a guarded run they do as before.
 */
function hookSdk(): void {
  // An application can list a server's tools itself, and then no agent names the server.
  for (const { prototype } of [MCPServerStdio, MCPServerStreamableHttp, MCPServerSSE])
    hookOnce(prototype, watchMcpServer);
  hookOnce(Agent.prototype, (prototype) => {
    const { getAllTools } = prototype;
    prototype.getAllTools = async function (this: Agent, context, ...rest) {
      const tools = await getAllTools.call(this, context, ...rest);
      const scope = scopes.getStore();
      if (!scope?.run || scope.caller) return tools;
      const { run } = scope;
      scope.turn = { agent: this, context };
      watchModel(this.model);
      watchMcpServers(this);
      return tools.map((tool) => guardTool(run, tool));
    };
  });
  hookOnce(RunState.prototype, (prototype) => {
    const { getToolSearchRuntimeTools } = prototype;
    prototype.getToolSearchRuntimeTools = function (agent) {
      const tools = getToolSearchRuntimeTools.call(this, agent);
      const { run, caller } = scopes.getStore() ?? {};
      return run && !caller ? tools.map((tool) => guardTool(run, tool)) : tools;
    };
  });
  hookOnce(Runner.prototype, (prototype) => {
    const start = prototype.run as (this: Runner, ...args: unknown[]) => Promise<unknown>;
    prototype.run = async function (
      this: Runner,
      agent: Agent,
      input: string | AgentInputItem[] | RunState<unknown, Agent>,
      settings?: { callModelInputFilter?: CallModelInputFilter },
    ): Promise<unknown> {
      const outer = scopes.getStore();
      if (!outer) return start.call(this, agent, input, settings);
      const run = new GuardedRun(outer.options, outer.run, outer.caller);
      watchModelsOf(this);
      if (input instanceof RunState) takeUp(run, input);
      else run.begin(asItems(input), false);
      const filter = settings?.callModelInputFilter ?? this.config.callModelInputFilter;
      const watched = filter ? { ...settings, callModelInputFilter: watchFilter(run, filter) } : settings;
      return scopes.run({ options: outer.options, run }, () => start.call(this, agent, input, watched));
    } as Runner["run"];
  });
}

/** Runs agents as `runner` does. A tool of any agent in the run runs only once the gate or a person has approved. */
export function guardRunner(runner: Runner, options: GuardRunnerOptions): Pick<Runner, "run"> {
  assertLoadersAreUsed(options);
  assertCanInterrupt(options);
  hookSdk();
  const run = async (...args: Parameters<Runner["run"]>): Promise<unknown> => {
    if (!(runner instanceof Runner && args[0] instanceof Agent)) {
      throw new Error(
        "The runner or the agent is from another copy of @openai/agents, which cannot be guarded. " +
          "Install one version, and load it with `import`.",
      );
    }
    return scopes.run({ options }, () => runner.run(...args));
  };
  return { run: run as Runner["run"] };
}
