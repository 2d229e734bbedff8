// Five public MCP servers, how each is started, and ordinary requests to it.
import path from "node:path";
import type { JsonObject } from "@/lib/core/schema/common";

export interface Request {
  method: string;
  params: JsonObject;
}

export interface Case {
  /** In `node_modules/.bin`. */
  program: string;
  args?: string[];
  env?: Record<string, string>;
  requests: Request[];
}

const call = (name: string, args: JsonObject = {}): Request => ({
  method: "tools/call",
  params: { name, arguments: args },
});
const ask = (method: string, params: JsonObject): Request => ({ method, params });

function filesystem(folder: string): Case {
  const at = (name: string): string => path.join(folder, name);
  const notes = at("notes.md");
  const content =
    "# Notes\nZoë <zoe@example.com> wrote: see https://example.com/a?b=1\nDB=postgres://user:password@host/db\n";
  const requests = [
    call("list_allowed_directories"),
    call("write_file", { path: notes, content }),
    call("read_text_file", { path: notes }),
    call("read_text_file", { path: notes, head: 1, encoding: "utf8" }),
    call("edit_file", { path: notes, edits: [{ oldText: "Notes", newText: "Minutes" }] }),
    call("create_directory", { path: "socket.io" }),
    call("write_file", { path: "socket.io/index.js", content: "export {};\n" }),
    call("write_file", { path: at("logo@2x.png"), content: "" }),
    call("write_file", {
      path: at("package.json"),
      content: '{"name":"a","homepage":"https://example.com"}',
    }),
    call("write_file", { path: at("long.txt"), content: "A line of a long file.\n".repeat(5000) }),
    call("read_multiple_files", { paths: [notes, at("long.txt"), at("missing")] }),
    call("read_media_file", { path: at("logo@2x.png") }),
    call("move_file", { source: notes, destination: at("minutes.md") }),
    call("list_directory_with_sizes", { path: folder, sortBy: "size" }),
    call("directory_tree", { path: folder }),
    call("search_files", { path: folder, pattern: "**/*.js" }),
    call("read_text_file", { path: notes }),
  ];
  return { program: "mcp-server-filesystem", args: [folder], requests };
}

function memory(folder: string): Case {
  const entity = (name: string, ...observations: string[]): JsonObject => ({
    name,
    entityType: "thing",
    observations,
  });
  const relations = [{ from: "Lee", to: "Acme", relationType: "works at" }];
  const requests = [
    call("create_entities", {
      entities: [entity("Lee", "Likes tea"), entity("Acme", "Order 1234567890123456789")],
    }),
    call("create_relations", { relations }),
    call("add_observations", {
      observations: [{ entityName: "Lee", contents: ["Mail is lee@example.com"] }],
    }),
    call("add_observations", { observations: [{ entityName: "Nobody", contents: ["x"] }] }),
    call("create_entities", { entities: [entity("lee@example.com", "https://example.com/lee")] }),
    call("search_nodes", { query: "tea" }),
    call("open_nodes", { names: ["Lee", "Acme"] }),
    call("delete_observations", { deletions: [{ entityName: "Lee", observations: ["Likes tea"] }] }),
    call("delete_relations", { relations }),
    call("delete_entities", { entityNames: ["Acme", "lee@example.com"] }),
    call("read_graph"),
  ];
  return {
    program: "mcp-server-memory",
    env: { MEMORY_FILE_PATH: path.join(folder, "graph.jsonl") },
    requests,
  };
}

function everything(mock: string): Case {
  const requests = [
    call("echo", { message: "héllo 👋" }),
    call("get-sum", { a: 0.1, b: 1e21 }),
    call("get-annotated-message", { messageType: "error", includeImage: true }),
    call("get-tiny-image"),
    call("get-structured-content", { location: "Chicago" }),
    call("get-resource-links"),
    call("get-resource-reference", { resourceId: 2 }),
    call("gzip-file-as-resource", { name: "a.gz", data: `${mock}/page`, outputType: "resource" }),
    call("gzip-file-as-resource", { name: "b.gz", data: "data:text/plain;base64,aGk=" }),
    ask("resources/read", { uri: "demo://resource/session/b.gz" }),
    call("trigger-long-running-operation", { duration: 0.2, steps: 2 }),
    call("get-roots-list"),
    call("trigger-elicitation-request"),
    ask("resources/read", { uri: "demo://resource/static/document/features.md" }),
    ask("resources/read", { uri: "demo://resource/dynamic/text/3" }),
    ask("resources/subscribe", { uri: "demo://resource/static/document/features.md" }),
    ask("prompts/get", { name: "simple-prompt" }),
    ask("prompts/get", { name: "args-prompt", arguments: { city: "Oslo" } }),
    ask("completion/complete", {
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "department", value: "E" },
    }),
    ask("logging/setLevel", { level: "error" }),
  ];
  return { program: "mcp-server-everything", requests };
}

function notion(mock: string): Case {
  const id = "1429989fe8ac4effbc8f57f56486db54";
  const text = (content: string): JsonObject[] => [{ type: "text", text: { content } }];
  const parent = { page_id: id };
  const properties = { title: { title: text("Plan") } };
  const requests = [
    call("API-get-self"),
    call("API-get-user", { user_id: id }),
    call("API-get-users", { page_size: "10", start_cursor: null }),
    call("API-post-search", { query: "plan", filter: { property: "object", value: "page" } }),
    call("API-retrieve-a-page", { page_id: id }),
    call("API-retrieve-a-page", { page_id: "missing" }),
    call("API-retrieve-page-markdown", { page_id: id }),
    call("API-post-page", { parent, properties, icon: { type: "emoji", emoji: "📌" } }),
    call("API-post-page", { parent: JSON.stringify(parent), properties: JSON.stringify(properties) }),
    call("API-patch-page", { page_id: id, icon: { type: "emoji", emoji: "✅" }, cover: null }),
    call("API-patch-page", {
      page_id: id,
      cover: JSON.stringify({ external: { url: `${mock}/cover.png` } }),
    }),
    call("API-patch-block-children", {
      block_id: id,
      children: [{ heading_2: { rich_text: text("Goals") } }],
    }),
    call("API-create-a-comment", { parent, rich_text: text("Ask lee@example.com first.") }),
    call("API-query-data-source", {
      data_source_id: id,
      sorts: [{ timestamp: "created_time", direction: "ascending" }],
    }),
    call("API-update-page-markdown", {
      page_id: id,
      type: "replace_content",
      replace_content: { new_str: "# Plan" },
    }),
    call("API-move-page", { page_id: id, parent: { type: "page_id", ...parent } }),
    call("API-delete-a-block", { block_id: id }),
  ];
  return { program: "notion-mcp-server", env: { BASE_URL: mock, NOTION_TOKEN: "mock" }, requests };
}

function playwright(mock: string, browser: string): Case {
  const requests = [
    call("browser_navigate", { url: `${mock}/page` }),
    call("browser_snapshot"),
    call("browser_type", { target: "#name", text: "Lee" }),
    call("browser_fill_form", {
      fields: [{ target: "#mail", name: "Mail", type: "textbox", value: "lee@example.com" }],
    }),
    call("browser_select_option", { target: "select", values: ["Large"] }),
    call("browser_click", { element: "Save button", target: "button.save" }),
    call("browser_press_key", { key: "Tab" }),
    call("browser_evaluate", { function: "() => document.title" }),
    call("browser_console_messages"),
    call("browser_network_requests"),
    call("browser_resize", { width: 400, height: 300 }),
    call("browser_take_screenshot"),
    call("browser_tabs", { action: "list" }),
    call("browser_navigate", { url: "about:blank" }),
    call("browser_navigate_back"),
    call("browser_close"),
  ];
  const args = [
    "--headless",
    "--isolated",
    "--no-sandbox",
    "--executable-path",
    browser,
    "--allowed-origins",
    mock,
  ];
  return { program: "playwright-mcp", args, requests };
}

export const PAGE = `<!doctype html><title>Order</title><link rel="icon" href="data:,"><h1>Order</h1>
<input id="name" aria-label="Name"><input id="mail" aria-label="Mail">
<select aria-label="Size"><option>Small<option>Large</select>
<button class="save" onclick="console.log('saved')">Save</button>`;

/** `folder` is empty at the start of each run, and `mock` is an origin on loopback. */
export function casesFor(folder: string, mock: string, browser: string): Record<string, Case> {
  return {
    filesystem: filesystem(folder),
    memory: memory(folder),
    everything: everything(mock),
    notion: notion(mock),
    playwright: playwright(mock, browser),
  };
}
