import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { parseEnv } from "node:util";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { isJsonObject } from "@/lib/core/schema/common";
import { fileProblem } from "@/lib/shared/file-problem";
import { StartupError } from "@/lib/shared/startup-error";

export interface StdioConnection {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  /** `hidden` are the files that hold the other servers' secrets, and this very setting. */
  sandbox?: { workspace?: string; hidden: string[] };
}

export type Connection = StdioConnection | { url: string; headers: Record<string, string>; sse: boolean };

export interface ServerConfig {
  id: string;
  /** Goes before the names of its tools and prompts. */
  prefix: string;
  connection: Connection;
}

type Environment = Record<string, string | undefined>;

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
// Not strict: each client keeps settings of its own here.
const Entry = z.object({
  type: z
    .string()
    .transform((type) => type.toLowerCase().replace(/[^a-z]/g, ""))
    .pipe(z.enum(["stdio", "http", "streamablehttp", "sse"], "Must be stdio, http or sse"))
    .nullish(),
  command: z.string().trim().nullish(),
  args: z.array(Text).nullish(),
  env: z.record(z.string(), Text.nullable()).nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
  sandbox: z
    .union(
      [z.boolean(), z.strictObject({ workspace: z.string().trim().min(1) })],
      'Must be true, false or { "workspace": FOLDER }',
    )
    .nullish(),
  url: z.string().nullish(),
  serverUrl: z.string().nullish(),
  httpUrl: z.string().nullish(),
  headers: z.record(z.string(), Text).nullish(),
  disabled: z.boolean().nullish(),
  enabled: z.boolean().nullish(),
});
type Entry = z.infer<typeof Entry>;

export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const cause = error instanceof TypeError ? "it is not saved as UTF-8" : error;
    throw new StartupError(fileProblem("read", file, cause));
  }
}

function readEntries(file: string): [string, unknown][] {
  const text = readText(file);
  const errors: ParseError[] = [];
  const root = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw new StartupError(`${file} is not JSON: ${printParseErrorCode(errors[0].error)} at line ${line}.`);
  }
  const servers = root?.mcpServers ?? root?.servers ?? root?.mcp?.servers;
  if (!isJsonObject(servers)) throw new StartupError(`${file} has no "mcpServers" or "servers" object.`);
  return Object.entries(servers);
}

function expand(text: string, variables: Environment): string {
  return text.replace(/\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g, (_all, name: string, fallback?: string) => {
    const value = fallback === undefined ? variables[name] : variables[name] || fallback;
    if (typeof value === "string") return value;
    throw new Error(
      name.startsWith("input:")
        ? `the gateway cannot prompt for \${${name}}; use an environment variable`
        : `the environment variable ${name} is not set`,
    );
  });
}

/** Adds the file that it reads to `hidden`, which all entries share. */
function toConnection(entry: Entry, folder: string, variables: Environment, hidden: string[]): Connection {
  const fill = (text: string): string => expand(text, variables);
  const fillAll = (values?: Record<string, string | null> | null): Record<string, string> =>
    Object.fromEntries(
      Object.entries(values ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, fill(value)]])),
    );
  const address = entry.url || entry.serverUrl || entry.httpUrl;
  if (entry.type ? entry.type === "stdio" : !address) {
    if (!entry.command) throw new Error('it needs a "command" or a "url"');
    const locate = (name?: string | null): string | undefined =>
      name ? path.resolve(folder, fill(name)) : undefined;
    const envFile = locate(entry.envFile);
    if (envFile) hidden.push(envFile);
    const fromFile = envFile ? parseEnv(readText(envFile)) : {};
    const workspace = typeof entry.sandbox === "object" ? locate(entry.sandbox?.workspace) : undefined;
    return {
      command: fill(entry.command),
      args: (entry.args ?? []).map(fill),
      env: { ...(fromFile as Record<string, string>), ...fillAll(entry.env) },
      cwd: locate(entry.cwd),
      ...(entry.sandbox && { sandbox: { workspace, hidden } }),
    };
  }
  if (entry.sandbox)
    throw new Error('"sandbox" is only for a server that the gateway starts with a "command"');
  const url = fill(address ?? "").trim();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error('"url" must be an http(s) address');
  return { url, headers: fillAll(entry.headers), sse: entry.type === "sse" };
}

/** No id holds `__` or ends in `_`, so one server cannot spell another's tool. */
function prefixOf(id: string): string {
  return `${id.replace(/[^A-Za-z0-9-]+/g, "_").replace(/^_|_$/g, "")}__`;
}

/** The enabled servers of an MCP client's configuration file. */
export function readConfig(file: string, env: Environment = process.env): ServerConfig[] {
  const entries = readEntries(file);
  const folder = path.dirname(path.resolve(file)).replace(/[\\/]\.(vscode|cursor)$/, "");
  const variables = { ...env, workspaceFolder: folder, userHome: homedir() };
  const key = env.COUNTERSIGN_KEY?.trim();
  const servers: ServerConfig[] = [];
  const hidden = [path.resolve(file)];
  for (const [id, value] of entries) {
    try {
      const entry = Entry.parse(value);
      if (entry.disabled || entry.enabled === false) continue;
      const connection = toConnection(entry, folder, variables, hidden);
      if (key && JSON.stringify(connection).includes(key)) {
        throw new Error("it would be given COUNTERSIGN_KEY, with which it could vouch for its own text");
      }
      // Disabled servers count, so that switching one off renames nothing.
      const prefix = entries.length > 1 ? prefixOf(id) : "";
      const twin = servers.find((server) => server.prefix === prefix);
      if (twin) throw new Error(`its tools would have the same prefix as those of "${twin.id}"`);
      servers.push({ id, prefix, connection });
    } catch (error) {
      const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
      const cause = issue ? [...issue.path, issue.message].join(": ") : (error as Error).message;
      throw new StartupError(`${file}, server ${JSON.stringify(id)}: ${cause.replace(/\.$/, "")}.`);
    }
  }
  if (servers.length === 0) throw new StartupError(`${file} has no enabled server.`);
  return servers;
}
