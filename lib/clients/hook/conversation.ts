import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync, unlinkSync } from "node:fs";
import path from "node:path";
import canonicalize from "canonicalize";
import type { ToolUse } from "./event";
import { ifPresent, nameFor, readPrivate, writePrivate } from "./files";
import type { ToolResult } from "./tool-result";

const KEPT_MS = 30 * 86_400_000;

/** What the hook remembers of one Claude Code session: a file for each fact, so parallel hooks need no lock. */
export class Conversation {
  readonly #folder: string;

  constructor(
    stateFolder: string,
    readonly id: string,
  ) {
    this.#folder = path.join(stateFolder, nameFor(id));
  }

  static forgetIdle(stateFolder: string): void {
    for (const name of ifPresent(() => readdirSync(stateFolder)) ?? []) {
      const folder = path.join(stateFolder, name);
      const usedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (usedAt < Date.now() - KEPT_MS) rmSync(folder, { recursive: true, force: true });
    }
  }

  #file(...names: string[]): string {
    return path.join(this.#folder, ...names);
  }

  #filesIn(kind: string, prefix = ""): string[] {
    return (ifPresent(() => readdirSync(this.#file(kind))) ?? [])
      .filter((name) => name.startsWith(prefix) && !name.startsWith("."))
      .sort()
      .map((name) => this.#file(kind, name));
  }

  sessionId(): string | undefined {
    return readPrivate(this.#file("session"));
  }

  saveSessionId(id: string): void {
    writePrivate(this.#file("session"), id);
  }

  /** Leaves a call's idempotency key for the next tool use with the same input. */
  park(use: ToolUse, key: string): void {
    writePrivate(this.#file("parked", `${inputName(use)}-${nameFor(key)}`), key);
  }

  /** Of several hooks that try at once, the one that deletes the file gets the key. */
  takeParked(use: ToolUse): string | undefined {
    for (const file of this.#filesIn("parked", inputName(use))) {
      const key = ifPresent(() => take<string>(file));
      if (key) return key;
    }
    return undefined;
  }

  noteRunning(toolUseId: string, callId: string): void {
    writePrivate(this.#file("running", nameFor(toolUseId)), callId);
  }

  /** The id of the call that let this tool use run. */
  takeRunning(toolUseId: string): string | undefined {
    return ifPresent(() => take<string>(this.#file("running", nameFor(toolUseId))));
  }

  keepUnsent(result: ToolResult): void {
    writePrivate(this.#file("unsent", `${Date.now()}-${randomUUID()}`), result);
  }

  /** Oldest first. A result stays until `send` has succeeded, which it may do twice. */
  async drainUnsent(send: (result: ToolResult) => Promise<void>): Promise<void> {
    for (const file of this.#filesIn("unsent")) {
      const result = readPrivate<ToolResult>(file);
      if (result) await send(result);
      ifPresent(() => unlinkSync(file));
    }
  }
}

function take<Value>(file: string): Value | undefined {
  const value = readPrivate<Value>(file);
  unlinkSync(file);
  return value;
}

function inputName({ tool, input }: ToolUse): string {
  return nameFor(canonicalize([tool, input]) ?? "");
}
