import { parseEnv } from "node:util";
import { z } from "zod";
import { namesTool } from "@/lib/core/policy/tool-patterns";
import { isJsonObject } from "@/lib/core/schema/common";
import { StartupError } from "@/lib/shared/startup-error";
import { complain } from "@/lib/shared/terminal";
import { type ListedServer, readServerList } from "./server-list";
import { type Environment, inHome, Variables } from "./variables";

export interface StdioConnection {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  /** `hidden` are the files that hold the other servers' secrets, and this very setting. */
  sandbox?: { workspace?: string; hidden: string[] };
}

export interface OAuthSettings {
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  redirectUri?: string;
}

export interface HttpConnection {
  url: string;
  headers: Record<string, string>;
  sse: boolean;
  /** The entry names no transport, so `sse` is a guess from the address. */
  isGuess?: boolean;
  /** Absent if the entry brings its own `Authorization` or switches OAuth off. */
  oauth?: OAuthSettings;
}

export type Connection = StdioConnection | HttpConnection;

export interface ServerConfig {
  id: string;
  /** Goes before the names of its tools and prompts. */
  prefix: string;
  connection: Connection;
  /** A tool is offered if every list in `only` names it, and `without` does not. */
  tools?: { only: string[][]; without: string[] };
}

/** Clients spell one setting `clientId`, `client_id` and `CLIENT_ID`. */
function anySpelling<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const fold = (key: string): string => key.toLowerCase().replace(/[_-]/g, "");
  const known = new Map(Object.keys(shape).map((key) => [fold(key), key]));
  return z.preprocess((value, context) => {
    if (!isJsonObject(value)) return value;
    const settings = new Map<string, unknown>();
    for (const [written, held] of Object.entries(value)) {
      const key = known.get(fold(written));
      if (key && settings.has(key)) context.addIssue(`"${key}" is given twice`);
      if (key) settings.set(key, held);
      else if (RESTRICTS.test(fold(written)))
        context.addIssue(`"${written}" is not known; list tools under "includeTools" or "excludeTools"`);
    }
    return Object.fromEntries(settings);
  }, z.object(shape));
}

/** Other unknown settings are a client's own, and are passed over. */
const RESTRICTS =
  /^(allow|block|den[yi]|disa|enable|exclude|forbid|hid|ignore|include).*tool|^tools?(filter|.*list)/;

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Texts = z.record(z.string(), Text.nullable()).nullish();
const Names = z.array(z.string().trim()).nullish();
const Scopes = z.union([z.string(), z.array(z.string()).transform((all) => all.join(" "))]).nullish();
const Kind = z
  .string()
  .transform((type) => type.toLowerCase().replace(/[^a-z]/g, ""))
  .pipe(z.enum(["stdio", "local", "http", "streamablehttp", "sse", "remote"], "Must be stdio, http or sse"))
  .nullish();
const OAuth = anySpelling({
  enabled: z.boolean().nullish(),
  clientId: Text.nullish(),
  clientSecret: z.string().nullish(),
  scope: Scopes,
  scopes: Scopes,
  redirectUri: z.string().nullish(),
  callbackPort: z.number().int().min(1).max(65_535).nullish(),
});
const Entry = anySpelling({
  type: Kind,
  transport: Kind,
  transportType: Kind,
  command: z.string().trim().nullish(),
  args: z.array(Text).nullish(),
  env: Texts,
  envVars: z
    .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
    .nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
  sandbox: z
    .union(
      [z.boolean(), z.strictObject({ workspace: z.string().trim().min(1) })],
      'Must be true, false or { "workspace": FOLDER }',
    )
    .nullish(),
  sandboxEnabled: z.boolean().nullish(),
  url: z.string().nullish(),
  serverUrl: z.string().nullish(),
  httpUrl: z.string().nullish(),
  headers: Texts,
  httpHeaders: Texts,
  envHttpHeaders: z.record(z.string(), z.string()).nullish(),
  bearerTokenEnvVar: z.string().nullish(),
  headersHelper: z.never('The gateway runs no command for headers; use "headers" with a variable').optional(),
  oauth: z.preprocess((value) => (typeof value === "boolean" ? { enabled: value } : value), OAuth.nullish()),
  auth: z.preprocess((value) => (isJsonObject(value) ? value : undefined), OAuth.optional()),
  scopes: Scopes,
  includeTools: Names,
  enabledTools: Names,
  allowedTools: Names,
  excludeTools: Names,
  disabledTools: Names,
  tools: z
    .union([z.array(z.string()), z.record(z.string(), z.object({ enabled: z.boolean().optional() }))])
    .nullish(),
});
type Entry = z.infer<typeof Entry>;
const Switches = z.object({ disabled: z.boolean().nullish(), enabled: z.boolean().nullish() });

function fillAll(values: Entry["env"], variables: Variables): Record<string, string> {
  const given = Object.entries(values ?? {});
  return Object.fromEntries(
    given.flatMap(([name, text]) => (text === null ? [] : [[name, variables.fill(text)]])),
  );
}

/** Those of the named variables that are set, each under its key. */
function passedOn(pairs: string[][], variables: Variables): Record<string, string> {
  const values = pairs.map(([key, name = ""]) => [key, variables.find(name)]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

function toStdio(entry: Entry, variables: Variables): StdioConnection {
  if (!entry.command) throw new Error('it needs a "command" or a "url"');
  if (entry.sandboxEnabled && !entry.sandbox)
    throw new Error('"sandboxEnabled" is the sandbox of VS Code; add "sandbox": true to use the gateway\'s');
  const env = {
    ...passedOn(entry.envVars?.map((name) => [name, name]) ?? [], variables),
    ...(entry.envFile ? (parseEnv(variables.readSecrets(entry.envFile)) as Record<string, string>) : {}),
    ...fillAll(entry.env, variables),
  };
  // Cursor takes a whole command line. One that starts with a path may be a path with spaces.
  const isLine = /^[\w.-]+ [^"']+$/.test(entry.command);
  const [command = "", ...args] = [
    ...(isLine ? entry.command.split(/ +/) : [entry.command]),
    ...(entry.args ?? []),
  ];
  // mcp-remote or a shell reads these from its own environment, which keeps them out of the process list.
  const isRemote = [command, ...args].some((word) => word.includes("mcp-remote"));
  const isOwn = (name: string): boolean =>
    Object.hasOwn(env, name) && (isRemote || variables.find(name) === undefined);
  const { sandbox } = entry;
  const workspace = sandbox && sandbox !== true ? variables.locate(sandbox.workspace) : undefined;
  return {
    command: inHome(variables.fill(command)),
    args: args.map((word) => variables.fill(word, isOwn)),
    env,
    cwd: entry.cwd ? variables.locate(entry.cwd) : undefined,
    ...(sandbox && { sandbox: { workspace, hidden: variables.hidden } }),
  };
}

function toOAuth(entry: Entry, variables: Variables): OAuthSettings | undefined {
  const { enabled, clientId, clientSecret, scope, scopes, redirectUri, callbackPort } = {
    ...entry.auth,
    ...entry.oauth,
  };
  if (enabled === false) return undefined;
  const fill = (text?: string | null): string | undefined => (text ? variables.fill(text) : undefined);
  return {
    clientId: fill(clientId),
    clientSecret: fill(clientSecret),
    scope: fill(scope ?? scopes ?? entry.scopes),
    redirectUri:
      fill(redirectUri) ?? (callbackPort ? `http://localhost:${callbackPort}/callback` : undefined),
  };
}

function toConnection(entry: Entry, variables: Variables): Connection {
  const type = entry.type ?? entry.transport ?? entry.transportType;
  const address = entry.httpUrl || entry.url || entry.serverUrl;
  if (type ? type === "stdio" || type === "local" : !address) return toStdio(entry, variables);
  if (entry.sandbox)
    throw new Error('"sandbox" is only for a server that the gateway starts with a "command"');
  const url = variables.fill(address ?? "").trim();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error('"url" must be an http(s) address');
  const headers = {
    ...fillAll({ ...entry.httpHeaders, ...entry.headers }, variables),
    ...passedOn(Object.entries(entry.envHttpHeaders ?? {}), variables),
    ...(entry.bearerTokenEnvVar && { Authorization: `Bearer ${variables.get(entry.bearerTokenEnvVar)}` }),
  };
  const isGuess = (type ?? "remote") === "remote" && !entry.httpUrl;
  const isAuthorized = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
  return {
    url,
    headers,
    sse: isGuess ? /\/sse\/?$/i.test(new URL(url).pathname) : type === "sse",
    isGuess,
    oauth: isAuthorized ? undefined : toOAuth(entry, variables),
  };
}

function toolsOf(entry: Entry, { only, without }: ListedServer): ServerConfig["tools"] {
  const { tools, includeTools, enabledTools, allowedTools, excludeTools, disabledTools } = entry;
  const [listed, settings] = Array.isArray(tools) ? [tools, {}] : [undefined, tools ?? {}];
  const off = Object.entries(settings).flatMap(([name, { enabled }]) => (enabled === false ? name : []));
  return {
    only: [only, listed, includeTools, enabledTools, allowedTools].filter((list) => Array.isArray(list)),
    without: [without, off, excludeTools ?? [], disabledTools ?? []].flat(),
  };
}

/** Whether the list leaves this tool, by its own name, switched on. */
export function offersTool({ tools }: ServerConfig, name: string): boolean {
  return !tools || (tools.only.every((list) => namesTool(list, name)) && !namesTool(tools.without, name));
}

/** Undefined for an entry that is switched off or cannot run here. */
function readEntry({ id, entry, isOff }: ListedServer): Entry | undefined {
  const { disabled, enabled } = Switches.parse(entry);
  if (isOff || disabled || enabled === false) return undefined;
  const own = isJsonObject(entry) ? entry : {};
  // Zed's older form.
  if (isJsonObject(own.command)) return Entry.parse({ ...own, ...own.command, command: own.command.path });
  if (!own.settings || own.command || own.url) return Entry.parse(entry);
  complain(`Left out the server "${id}": it is an extension, which only its editor can start.`);
  return undefined;
}

/** No id holds `__` or ends in `_`, so one server cannot spell another's tool. */
function prefixOf(id: string): string {
  return `${id.replace(/[^A-Za-z0-9-]+/g, "_").replace(/^_|_$/g, "")}__`;
}

/** The enabled servers of an MCP client's configuration file. */
export function readConfig(file: string, env: Environment = process.env): ServerConfig[] {
  const list = readServerList(file);
  const variables = new Variables(file, env, list.inputs);
  const key = env.COUNTERSIGN_KEY?.trim();
  const servers: ServerConfig[] = [];
  for (const listed of list.servers) {
    const { id } = listed;
    try {
      const entry = readEntry(listed);
      if (!entry) continue;
      const connection = toConnection(entry, variables);
      if (key && JSON.stringify(connection).includes(key)) {
        throw new Error("it would be given COUNTERSIGN_KEY, with which it could vouch for its own text");
      }
      // Disabled servers count, so that switching one off renames nothing.
      const prefix = list.servers.length > 1 ? prefixOf(id) : "";
      const twin = servers.find((server) => server.prefix === prefix);
      if (twin) throw new Error(`its tools would have the same prefix as those of "${twin.id}"`);
      servers.push({ id, prefix, connection, tools: toolsOf(entry, listed) });
    } catch (error) {
      const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
      const cause = issue ? [...issue.path, issue.message].join(": ") : (error as Error).message;
      throw new StartupError(`${file}, server ${JSON.stringify(id)}: ${cause.replace(/\.$/, "")}.`);
    }
  }
  if (servers.length === 0) throw new StartupError(`${file} has no enabled server.`);
  return servers;
}
