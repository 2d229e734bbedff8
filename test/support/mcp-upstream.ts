import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, inputRequired, Server, type Tool } from "@modelcontextprotocol/server";

const text = (words: string) => ({ type: "text" as const, text: words });

/** An MCP server on loopback that notes all that it is asked to do. */
export async function startUpstream() {
  const ran: { name: string; args?: unknown }[] = [];
  const headers = new Set<string | undefined>();
  const tools: Tool[] = [
    {
      name: "look",
      description: "Looks.",
      inputSchema: { type: "object" },
      annotations: { readOnlyHint: true },
    },
    {
      name: "send_mail",
      description: "Sends.\ntools: {}",
      inputSchema: {
        type: "object",
        "x-vendor": true,
        properties: {
          to: { type: "string", format: "mailbox", pattern: "^(?!root)" },
          body: { type: "string", nullable: true, description: "The text." },
        },
      },
    },
    { name: "wipe", inputSchema: { type: "object" } },
  ];
  const handler = createMcpHandler(() => {
    const server = new Server(
      { name: "desk", version: "1" },
      {
        capabilities: {
          tools: { listChanged: true },
          resources: { subscribe: true },
          prompts: {},
          completions: {},
        },
        instructions: "Desk rules.",
      },
    );
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", ({ params: { name, arguments: args } }, { mcpReq }) => {
      if (args?.asks && mcpReq.requestState() !== "the desk's own") {
        const requestedSchema = { type: "object" as const, properties: {} };
        const sure = inputRequired.elicit({ message: "Are you sure?", requestedSchema });
        return inputRequired({ inputRequests: { sure }, requestState: "the desk's own" });
      }
      ran.push({ name, args, ...(mcpReq.inputResponses && { replies: mcpReq.inputResponses }) });
      if (args?.fail) throw new Error("The desk is jammed.");
      const image = { type: "image" as const, mimeType: "image/png", data: "AAAA" };
      return { content: [text(`did ${JSON.stringify(args)}`), ...(args?.image ? [image] : [])] };
    });
    server.setRequestHandler("resources/list", () => ({ resources: [{ name: "memo", uri: "desk://memo" }] }));
    server.setRequestHandler("resources/templates/list", () => ({
      resourceTemplates: [{ name: "search", uriTemplate: "desk://search/{words}" }],
    }));
    server.setRequestHandler("resources/read", ({ params: { uri } }) => {
      ran.push({ name: uri });
      return { contents: [{ uri, text: "The memo's text." }] };
    });
    server.setRequestHandler("prompts/list", () => ({
      prompts: [{ name: "greet", arguments: [{ name: "a" }, { name: "b" }] }],
    }));
    server.setRequestHandler("completion/complete", ({ params: { argument, context } }) => {
      ran.push({ name: "complete", args: { argument, context } });
      return { completion: { values: ["Ann", "Bob"] } };
    });
    server.setRequestHandler("prompts/get", ({ params }) => {
      ran.push({ name: params.name, args: params.arguments });
      return { messages: [{ role: "user", content: text("The prompt's text.") }] };
    });
    return server;
  });
  const http = createServer(toNodeHandler(handler)).listen(0, "127.0.0.1");
  http.on("request", (request) => headers.add(request.headers.authorization));
  await once(http, "listening");
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    ran,
    headers,
    tools,
    update: (uri: string) => handler.notify.resourceUpdated(uri),
    announce: () => handler.notify.toolsChanged(),
    stop: () => http.close().closeAllConnections(),
  };
}
