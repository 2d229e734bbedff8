// The SDK hands on a tool's error like any output, so errors are noticed where they arise.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  type FunctionTool,
  getCurrentTraceContext,
  invokeFunctionTool,
  type MCPServer,
  NoopSpan,
  NoopTrace,
  type Span,
  type SpanData,
  withTraceContext,
} from "@openai/agents";

/** What is known of one tool call as it runs. */
interface Signs {
  hasFailed?: boolean;
  /** Set once a watched MCP server has answered. */
  hasMcpAnswer?: boolean;
  /** What the tool itself gave back. After a timeout, the SDK gives something else. */
  returned?: { output: unknown };
}

const running = new AsyncLocalStorage<Signs>();

/** Of a result with one block, the SDK keeps the block and drops `isError`. */
export function watchMcpServer(server: Pick<MCPServer, "callTool" | "callToolResult">): void {
  for (const name of ["callTool", "callToolResult"] as const) {
    const call = server[name];
    if (!call) continue;
    async function watched(this: unknown, ...args: unknown[]): Promise<unknown> {
      const result = await Reflect.apply(call as () => unknown, this, args);
      const signs = running.getStore();
      if (signs) {
        const { isError, content } = Object(result);
        signs.hasMcpAnswer = true;
        signs.hasFailed ||= Boolean(isError ?? content?.isError);
      }
      return result;
    }
    Object.assign(server, { [name]: watched });
  }
}

/** The SDK marks the current span before it calls an `errorFunction`, also when tracing is off. */
function watchSpan(span: Span<SpanData>, signs: Signs): Span<SpanData> {
  return new Proxy(span, {
    get(target, key) {
      if (key === "setError") signs.hasFailed = true;
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
    set: (target, key, value) => Reflect.set(target, key, value),
  });
}

interface Invoked {
  output: unknown;
  /** The output stands for an error. */
  hasFailed: boolean;
  /** It does, or that cannot be ruled out. */
  mayHaveFailed: boolean;
}

/** Runs a tool as the SDK does. */
export async function invokeTool({
  tool,
  ...call
}: Parameters<typeof invokeFunctionTool>[0]): Promise<Invoked> {
  const signs: Signs = {};
  const invoke: FunctionTool["invoke"] = async (...args) => {
    const output = await tool.invoke(...args);
    signs.returned = { output };
    return output;
  };
  const watched = Object.create(tool, { invoke: { value: invoke } });
  const context = getCurrentTraceContext();
  const span =
    context?.span ?? new NoopSpan({ type: "custom", name: tool.name, data: {} }, undefined as never);
  const output = await withTraceContext(
    { trace: context?.trace ?? new NoopTrace(), span: watchSpan(span, signs) },
    () => running.run(signs, () => invokeFunctionTool({ ...call, tool: watched })),
  );
  // A server of the application's own class, whose tools it has listed itself, may have answered with an error.
  const isUnseen = "mcp_data" in span.spanData && !signs.hasMcpAnswer;
  const isOwn = signs.returned && Object.is(signs.returned.output, output);
  const hasFailed = signs.hasFailed || !isOwn;
  return { output, hasFailed, mayHaveFailed: hasFailed || isUnseen };
}
