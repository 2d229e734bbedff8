import { existsSync } from "node:fs";
import { forClaudeCode, isClaudeCode } from "./claude/options";
import { HookEvents } from "./claude/serve-hook";
import { STATE_FOLDERS } from "./claude/state";
import { checkWorkspace } from "./files/boundary";
import { OUTSIDE_PATH } from "./outside/messages";
import { OutsideCommands } from "./outside/serve";
import { setUpOutside } from "./outside/set-up";
import { findLogin, runSandboxed, type SandboxOptions } from "./run";

/** `countersign run`: the sandbox, a way to step outside it, and Claude Code's hooks. */
export function supervise(given: SandboxOptions): Promise<number> {
  const login = findLogin();
  const workspace = checkWorkspace(given.workspace ?? ".", login);
  const hookEvents = new HookEvents();
  let commands: OutsideCommands | undefined;
  return runSandboxed({
    ...(isClaudeCode(given.command) ? forClaudeCode(given, workspace, login) : given),
    login,
    // Claude Code's login, and other workspaces' transcripts. What this run may write stays in sight.
    unreadable: [...(given.unreadable ?? []), ...(existsSync(STATE_FOLDERS) ? [STATE_FOLDERS] : [])],
    async prepare(run, folder, writable) {
      const { outside, ...added } = await setUpOutside(run, folder, writable);
      commands = new OutsideCommands(run, outside);
      return added;
    },
    serve(request, response, run) {
      if (request.url === OUTSIDE_PATH) return commands?.serve(request, response);
      if (request.url?.startsWith("/hook?")) return hookEvents.serve(request, response, run);
      return void response.writeHead(404).end("The supervisor does not know this request.");
    },
  });
}
