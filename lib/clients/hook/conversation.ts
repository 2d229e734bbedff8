import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync, unlinkSync } from "node:fs";
import path from "node:path";
import canonicalize from "canonicalize";
import type { Json } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { ifPresent, nameFor, readPrivate, writePrivate } from "./files";
import type { PromptMark } from "./transcript";

const KEPT_MS = 30 * 86_400_000;

export interface Prompt {
  intent: string;
  intent_id: string;
  isTyped: boolean;
  /** Claude Code's id for the turn, which a prompt that arrives during it shares. */
  turnId?: string;
}

export type Unsent =
  { prompt: Prompt; mark?: PromptMark } | { parts: PartInput[]; outcome?: { call_id: string; ok: boolean } };

/** The call that let a tool use run, and the only fields that it may hand back. */
interface Running {
  callId: string;
  fields?: string[];
}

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

  /** Of the current turn. */
  prompt(): Prompt | undefined {
    return readPrivate(this.#file("prompt"));
  }

  saveSession(id: string, prompt: Prompt): void {
    writePrivate(this.#file("prompt"), prompt);
    writePrivate(this.#file("session"), id);
  }

  /** How many bytes of the transcript have been looked at. */
  transcriptRead(): number | undefined {
    return readPrivate(this.#file("transcript-read"));
  }

  saveTranscriptRead(bytes: number): void {
    writePrivate(this.#file("transcript-read"), bytes);
  }

  /** Leaves a call's idempotency key for the next tool use that would make the same call. */
  park(call: Json, key: string): void {
    writePrivate(this.#file("parked", `${callName(call)}-${nameFor(key)}`), key);
  }

  /** Of several hooks that try at once, the one that deletes the file gets the key. */
  takeParked(call: Json): string | undefined {
    for (const file of this.#filesIn("parked", callName(call))) {
      const key = take<string>(file);
      if (key) return key;
    }
    return undefined;
  }

  noteRunning(toolUseId: string, running: Running): void {
    writePrivate(this.#file("started", nameFor(toolUseId)), running);
  }

  takeRunning(toolUseId: string): Running | undefined {
    return take(this.#file("started", nameFor(toolUseId)));
  }

  /** Keeps a tool's own result, in case the batch with the model's version of it never comes. */
  hold(toolUseId: string, parts: PartInput[]): void {
    writePrivate(this.#file("held", nameFor(toolUseId)), parts);
  }

  takeHeld(toolUseId: string): PartInput[] | undefined {
    return take(this.#file("held", nameFor(toolUseId)));
  }

  takeAllHeld(): PartInput[][] {
    return this.#filesIn("held").map((file) => take<PartInput[]>(file) ?? []);
  }

  addToBacklog(entry: Unsent): void {
    // Numbered past those that wait, since two entries can share a millisecond and a clock can go back.
    const last = Number.parseInt(path.basename(this.#filesIn("unsent").at(-1) ?? "0"), 10);
    writePrivate(this.#file("unsent", `${Math.max(Date.now(), last + 1)}-${randomUUID()}`), entry);
  }

  /** Oldest first. An entry stays until `send` has succeeded, which it may do twice. */
  async drainBacklog(send: (entry: Unsent) => Promise<void>): Promise<void> {
    for (const file of this.#filesIn("unsent")) {
      const entry = readPrivate<Unsent>(file);
      if (entry) await send(entry);
      ifPresent(() => unlinkSync(file));
    }
  }
}

function take<Value>(file: string): Value | undefined {
  return ifPresent(() => {
    const value = readPrivate<Value>(file);
    unlinkSync(file);
    return value;
  });
}

function callName(call: Json): string {
  return nameFor(canonicalize(call) ?? "");
}
