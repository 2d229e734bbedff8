import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { tmpdir, userInfo } from "node:os";
import path from "node:path";
import envPaths from "env-paths";
import { nameFor } from "@/lib/clients/hook/files";
import { LOGIN_FILE, type Login, readLogin } from "@/lib/clients/hook/login";
import { isWithin } from "@/lib/clients/hook/paths";
import { realPath } from "@/lib/clients/hook/real-path";
import { StartupError } from "@/lib/shared/startup-error";
import { complain } from "@/lib/shared/terminal";
import { passedVariables, toolVariables, type Variables } from "./environment";
import { checkWorkspace, drawBoundary, type Paths } from "./files/boundary";
import { clearAway, register, startJanitor } from "./files/leftovers";
import { watchMounts } from "./files/lost-mounts";
import { launch, scriptFor } from "./launch";
import { Destinations } from "./network/destinations";
import { createProxy } from "./network/proxy";
import { Run } from "./run-session";
import { findPrograms, proxyPassword, quote, unwrap, wrap } from "./runtime";
import { SUPERVISOR_URL } from "./supervisor";

/** After this many, refusals are told to the command alone. */
const MOST_COMPLAINTS = 20;

/** The paths are added to the usual boundary. A credential store inside a writable path stays readable. */
export interface SandboxOptions extends Partial<Paths> {
  /** The program and its arguments. */
  command: string[];
  /** How reviewers see the command, if not as it is given. */
  shownAs?: string[];
  /** The current folder by default. */
  workspace?: string;
  /** From `findLogin` by default. */
  login?: Login;
  /** The id of the user for whom it acts, if not the login's. */
  principal?: string;
  /** What the user passes in, as `NAME` or `NAME=value`. */
  passEnv?: string[];
  env?: Variables;
  /** Called first, with the run's private folder and all that will be writable. `pathPrefix` goes at the front of PATH. */
  prepare?(
    run: Run,
    folder: string,
    writable: string[],
  ): Promise<{ pathPrefix: string; unreadable: string[] }>;
  /** Answers requests to `COUNTERSIGN_SUPERVISOR`. They are the command's word, and nothing more. */
  serve?(request: IncomingMessage, response: ServerResponse, run: Run): void | Promise<void>;
}

/** From `COUNTERSIGN_URL` and `COUNTERSIGN_KEY`, or else from `hook login`. A saved key goes only to its own server. */
export function findLogin(): Login {
  const key = process.env.COUNTERSIGN_KEY?.trim();
  if (!key && !existsSync(LOGIN_FILE)) {
    throw new StartupError(
      "There is no key. Run `countersign setup`, or set COUNTERSIGN_URL and COUNTERSIGN_KEY.",
    );
  }
  let saved: Login | undefined;
  try {
    saved = readLogin();
  } catch (error) {
    const advice = "`countersign run` can also take COUNTERSIGN_URL and COUNTERSIGN_KEY.";
    if (!key) throw new StartupError(`${(error as Error).message} ${advice}`);
  }
  if (!key) return saved as Login;
  const url = process.env.COUNTERSIGN_URL?.trim() || "http://localhost:3000";
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new StartupError("COUNTERSIGN_URL must start with http:// or https://.");
  }
  if (!/^[\w-]+$/.test(key)) throw new StartupError("COUNTERSIGN_KEY holds a space or a stray character.");
  const principal = saved?.key === key ? saved.principal : { id: userInfo().username };
  return { url, key, principal, dataDir: saved?.dataDir };
}

/** Its path becomes part of a socket's, which must be short, and which the runtime does not quote. */
function makePrivateFolder(workspace: string): string {
  const usual = realPath(tmpdir());
  const isFit = /^[\w./-]{1,64}$/.test(usual) && !isWithin(usual, workspace);
  return mkdtempSync(path.join(isFit ? usual : realPath("/tmp"), "countersign-run-"));
}

/** Each workspace has its own, and no tool outside the sandbox reads it. */
function makeCacheFolder(workspace: string): string {
  const folder = path.join(envPaths("countersign", { suffix: "" }).cache, "sandbox", nameFor(workspace));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return realPath(folder);
}

function proxyFor(
  run: Run,
  serve: SandboxOptions["serve"],
  password: string | undefined,
): ReturnType<typeof createProxy> {
  const told = new Set<string>();
  return createProxy({
    destinations: new Destinations(run),
    password,
    async serve(request, response) {
      try {
        if (serve) await serve(request, response, run);
        else response.writeHead(404).end("This run's supervisor takes no requests.");
      } catch (error) {
        if (response.headersSent) response.destroy();
        else response.writeHead(500).end((error as Error).message);
      }
    },
    // Most programs hide the text of a refused tunnel.
    onRefusal(message) {
      if (told.size < MOST_COMPLAINTS && !told.has(message) && told.add(message)) complain(message);
    },
  });
}

/** Runs a command in the sandbox with this process's streams and signals, and resolves with its exit status. */
export async function runSandboxed(options: SandboxOptions): Promise<number> {
  const { command, passEnv = [], writable = [], unwritable = [], unreadable = [] } = options;
  const login = { ...(options.login ?? findLogin()) };
  if (options.principal) login.principal = { id: options.principal };
  const workspace = checkWorkspace(options.workspace ?? ".", login);
  const programs = findPrograms([workspace, ...writable]);
  const passed = passedVariables(passEnv, login.key);
  const run = new Run(login, workspace, quote(options.shownAs ?? command));
  const cache = makeCacheFolder(workspace);
  const folder = makePrivateFolder(workspace);
  const dismissJanitor = startJanitor(run.id, folder);
  const password = proxyPassword();
  const proxy = proxyFor(run, options.serve, password);
  try {
    const temporary = path.join(folder, "tmp");
    mkdirSync(temporary);
    const { git } = programs;
    const more = { writable: [temporary, cache, ...writable], unwritable, unreadable };
    // The programs that `prepare` starts run while the boundary is drawn.
    const [prepared, paths] = await Promise.all([
      options.prepare?.(run, folder, [workspace, ...more.writable]),
      Promise.try(() => drawBoundary(run, more, { git, passed: Object.keys(passed) })),
    ]);
    paths.unreadable.push(...(prepared?.unreadable ?? []));
    const { gitFolders, ignoreFile } = paths;
    const needsMount = (file: string): boolean =>
      process.platform === "linux" && paths.writable.some((root) => isWithin(realPath(file), root));
    const mounted = paths.unwritable.filter(needsMount);
    const placeholders = register(run.id, { pid: process.pid, folder, workspace, gitFolders, git }, mounted)
      .filter((file) => isWithin(file, workspace))
      .map((file) => path.relative(workspace, file));
    const env = {
      ...toolVariables({ temporary, cache, placeholders, ignoreFile }),
      ...options.env,
      ...passed,
    };
    Object.assign(env, {
      ...options.env,
      PATH: [prepared?.pathPrefix, env.PATH].filter(Boolean).join(path.delimiter),
      no_proxy: env.no_proxy ?? env.NO_PROXY,
      COUNTERSIGN_SUPERVISOR: SUPERVISOR_URL,
      COUNTERSIGN_STAND_INS: prepared?.pathPrefix,
    });
    using mounts = watchMounts([...mounted, ...paths.unreadable.filter(needsMount)]);
    const script = scriptFor(command);
    const wrapped = await wrap({ script, workspace, folder, paths, programs, proxy, password });
    const cwd = isWithin(process.cwd(), workspace) ? process.cwd() : workspace;
    const status = await launch({ wrapped, cwd, env, path: programs.path, stop: mounts.lost }).finally(
      unwrap,
    );
    if (mounts.lost.aborted) {
      complain(
        `Countersign ended the run: ${mounts.lost.reason} was replaced from outside, which lifts its guard. Start it again.`,
      );
    }
    return status;
  } finally {
    proxy.close().closeAllConnections();
    const ended = run.end();
    clearAway(run.id, folder);
    dismissJanitor();
    await ended;
  }
}
