import { type RequestId, Server, type ServerContext } from "@modelcontextprotocol/server";
import type { JsonObject } from "@/lib/core/schema/common";
import { version } from "@/package.json";
import type { Gateway } from "./gateway";
import type { Waiter } from "./shared-calls";

const PROGRESS_EVERY_MS = 5000;

export interface FrontOptions {
  waitMs: number;
  /** Over HTTP an older client cancels in a request of its own, which another `Server` answers. */
  inFlight?: Set<{ id: RequestId; isCancelled: boolean }>;
}

/** The MCP server that the client talks to, in either protocol generation. */
export function createFront(gateway: Gateway, { waitMs, inFlight }: FrontOptions): Server {
  const server = new Server(
    { name: "countersign", version },
    {
      capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} },
      instructions: gateway.instructions,
    },
  );

  async function attend<Result>(
    { mcpReq }: ServerContext,
    work: (waiter: Waiter) => Promise<Result>,
  ): Promise<Result> {
    const request = { id: mcpReq.id, isCancelled: false };
    const isGone = (): boolean => request.isCancelled || mcpReq.signal.aborted;
    const progressToken = mcpReq._meta?.progressToken;
    let progress = 0;
    const report = (): void => {
      if (progressToken === undefined || isGone()) return;
      const params = { progressToken, progress: ++progress, message: "Waiting for approval or for the tool" };
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    };
    const timer = setInterval(report, Math.min(PROGRESS_EVERY_MS, Math.max(100, waitMs / 4)));
    inFlight?.add(request);
    try {
      return await work({ deadline: Date.now() + waitMs, isGone });
    } finally {
      clearInterval(timer);
      inFlight?.delete(request);
    }
  }

  if (inFlight) {
    server.setNotificationHandler("notifications/cancelled", ({ params }) => {
      for (const request of inFlight) request.isCancelled ||= request.id === params.requestId;
    });
  }
  server.setRequestHandler("tools/list", async () => ({ tools: await gateway.listTools() }));
  server.setRequestHandler("prompts/list", async () => ({ prompts: await gateway.listPrompts() }));
  server.setRequestHandler("resources/list", async () => ({ resources: await gateway.listResources() }));
  server.setRequestHandler("resources/templates/list", async () => ({
    resourceTemplates: await gateway.listTemplates(),
  }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const args = (params.arguments ?? {}) as JsonObject;
    const result = await attend(context, (waiter) => gateway.callTool(params.name, args, waiter));
    return server.projectCallToolResult(result, undefined);
  });
  server.setRequestHandler("resources/read", ({ params }, context) =>
    attend(context, (waiter) => gateway.readResource(params.uri, waiter)),
  );
  server.setRequestHandler("prompts/get", ({ params }, context) =>
    attend(context, (waiter) => gateway.getPrompt(params.name, params.arguments ?? {}, waiter)),
  );
  return server;
}
