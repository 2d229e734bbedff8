// The file around the entries: where each client keeps its servers, and what it says about them elsewhere.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import { fileProblem } from "@/lib/shared/file-problem";
import { StartupError } from "@/lib/shared/startup-error";

export interface ListedServer {
  id: string;
  entry: Json;
  /** Settings outside the entry switch it off. */
  isOff: boolean;
  /** The tools that settings outside the entry switch off, and the only ones that they leave on. */
  without: string[];
  only?: string[];
}

export interface ServerList {
  servers: ListedServer[];
  /** The defaults of VS Code's `inputs`. */
  inputs: Map<Json | undefined, Json | undefined>;
}

export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const cause = error instanceof TypeError ? "it is not saved as UTF-8" : error;
    throw new StartupError(fileProblem("read", file, cause));
  }
}

function parseToml(file: string, text: string): Json {
  // Loaded here, since few lists need it.
  const toml: { parse(text: string): Json } = createRequire(import.meta.url)("smol-toml");
  try {
    return toml.parse(text);
  } catch (error) {
    // The rest of the message quotes the file, which holds secrets.
    const { message, line } = error as Error & { line: number };
    throw new StartupError(`${file} is not TOML: ${/: (.*)/.exec(message)?.[1]} at line ${line}.`);
  }
}

function parseJson(file: string, text: string): Json {
  const errors: ParseError[] = [];
  const root = parse(text, errors, { allowTrailingComma: true });
  if (!errors[0]) return root;
  const line = text.slice(0, errors[0].offset).split("\n").length;
  throw new StartupError(`${file} is not JSON: ${printParseErrorCode(errors[0].error)} at line ${line}.`);
}

function at(value: Json | undefined, ...keys: string[]): Json | undefined {
  return keys.reduce((held, key) => (isJsonObject(held) ? held[key] : undefined), value);
}

function members(value: Json | undefined): [string, Json][] {
  return isJsonObject(value) ? Object.entries(value) : [];
}

function names(...lists: (Json | undefined)[]): string[] {
  return lists.flat().filter((name) => typeof name === "string");
}

/** Zed switches servers and tools off in the agent's profile and permissions. */
function zedLimits(agent: Json | undefined, id: string): Pick<ListedServer, "without" | "only"> {
  const profile = at(agent, "profiles", String(at(agent, "default_profile") ?? "write"));
  const tools = members(at(profile, "context_servers", id, "tools"));
  const switched = (to: boolean): string[] => tools.flatMap(([name, is]) => (is === to ? name : []));
  const denied = members(at(agent, "tool_permissions", "tools")).flatMap(([name, rule]) =>
    name.startsWith(`mcp:${id}:`) && at(rule, "default") === "deny" ? name.slice(`mcp:${id}:`.length) : [],
  );
  const isClosed = at(profile, "enable_all_context_servers") === false;
  return { without: [...switched(false), ...denied], only: isClosed ? switched(true) : undefined };
}

function limitsOf(
  root: JsonObject,
  project: Json | undefined,
  id: string,
): Omit<ListedServer, "id" | "entry"> {
  const allowed = at(root, "mcp", "allowed") ?? root.allowMCPServers;
  const off = names(
    at(root, "mcp", "excluded"),
    root.excludeMCPServers,
    ...[root, project].flatMap((own) => [at(own, "disabledMcpServers"), at(own, "disabledMcpjsonServers")]),
  );
  const denied = names(at(root, "permissions", "deny"), at(root, "tools", "exclude"), root.excludeTools);
  const prefix = [`mcp__${id}__`, `mcp_${id}_`, `${id}__`];
  const own = denied.map((name) => name.slice(prefix.find((start) => name.startsWith(start))?.length));
  const { without, only } = zedLimits(root.agent, id);
  return {
    isOff:
      off.includes(id) ||
      (allowed !== undefined && !names(allowed).includes(id)) ||
      [`mcp__${id}`, "mcp__*", "mcp_*"].some((name) => denied.includes(name)),
    without: [...own, ...without],
    only,
  };
}

export function readServerList(file: string): ServerList {
  const parsed = (/\.toml$/i.test(file) ? parseToml : parseJson)(file, readText(file));
  const root = isJsonObject(parsed) ? parsed : {};
  // Claude Code keeps a folder's own servers under its path.
  const project = at(root, "projects", process.cwd());
  const vsCode = root.mcp ?? at(root, "settings", "mcp") ?? at(root, "customizations", "vscode", "mcp");
  const lists = [
    ...["mcpServers", "servers", "mcp.servers", "context_servers", "mcp_servers"].map((key) => root[key]),
    at(vsCode, "servers"),
    at(project, "mcpServers"),
  ].filter(isJsonObject);
  if (lists.length === 0) {
    const elsewhere = root.projects ? `, nor one for the project ${process.cwd()}` : "";
    throw new StartupError(
      `${file} has no "mcpServers", "servers", "context_servers" or "mcp_servers" object${elsewhere}.`,
    );
  }
  const inputs = [root.inputs ?? [], at(vsCode, "inputs") ?? []].flat();
  return {
    servers: [...new Map(lists.flatMap(members))].map(([id, entry]) => ({
      id,
      entry,
      ...limitsOf(root, project, id),
    })),
    inputs: new Map(inputs.map((input) => [at(input, "id"), at(input, "default")])),
  };
}
