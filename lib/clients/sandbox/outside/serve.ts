import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import path from "node:path";
import { isObject, parseEvent } from "@/lib/clients/hook/event";
import type { Json } from "@/lib/core/schema/common";
import { Watch } from "../network/watch";
import { readBody } from "../read-body";
import type { Run } from "../run-session";
import { quote } from "../runtime";
import { execute } from "./execute";
import {
  type Ending,
  MOST_REQUEST_BYTES,
  NOT_RUN,
  type OutsideMessage,
  type OutsideRequest,
} from "./messages";
import { type Outside, type Prepared, prepare, workingFolder } from "./prepare";
import { readRefs } from "./repository";

const TOOL = "command.outside";
const MOST_AT_ONCE = 16;
/** The words and the files' digests are facts, of which the server takes 64 KiB. */
const MOST_COMMAND_BYTES = 48 * 1024;
const MOST_FILES = 100;

const isText = (value: Json | undefined): value is string =>
  typeof value === "string" && value.isWellFormed() && !value.includes("\0");

/** Checked by hand, since every run would wait for Zod to load. */
function readRequest(text: string): OutsideRequest {
  const { words, cwd, git, files = {} } = parseEvent(text);
  const isValid =
    Array.isArray(words) &&
    words.length > 0 &&
    words.every(isText) &&
    isText(cwd) &&
    (git === undefined || (isObject(git) && isText(git.folder) && isText(git.head))) &&
    isObject(files) &&
    Object.values(files).every(isText);
  if (!isValid) throw new Error("That is not a request to run a command.");
  if (
    Buffer.byteLength(JSON.stringify(words)) > MOST_COMMAND_BYTES ||
    Object.keys(files).length > MOST_FILES
  ) {
    throw new Error(
      `A command may have ${MOST_COMMAND_BYTES / 1024} KiB of text, and name ${MOST_FILES} files.`,
    );
  }
  return { words, cwd, git, files } as OutsideRequest;
}

async function gitEnding({ host }: Outside, { cwd, refs: before }: Prepared): Promise<Ending["git"]> {
  if (!before) return undefined;
  const after = await readRefs(host, path.join(cwd, ".git"));
  const moved = [...new Set([...before.keys(), ...after.keys()])].filter(
    (ref) => before.get(ref) !== after.get(ref),
  );
  return { folder: cwd, moved: moved.map((ref) => [ref, after.get(ref) ?? null]) };
}

/** Runs the commands that a sandbox asks for, each once its call has been redeemed. */
export class OutsideCommands {
  readonly #watch: Watch;
  #open = 0;

  constructor(
    private readonly run: Run,
    private readonly outside: Outside,
  ) {
    this.#watch = new Watch(run, TOOL);
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on("close", () => left.abort(new Error("The program that asked has ended.")));
    const signal = AbortSignal.any([left.signal, this.run.signal]);
    const send = async (message: OutsideMessage): Promise<void> => {
      if (!response.write(`${JSON.stringify(message)}\n`))
        await once(response, "drain", { signal }).catch(() => {});
    };
    const tell = (text: string): Promise<void> =>
      send({ stderr: Buffer.from(`Countersign: ${text}\n`).toString("base64") });
    try {
      if (++this.#open > MOST_AT_ONCE)
        throw new Error(`At most ${MOST_AT_ONCE} commands can step outside at once.`);
      const asked = readRequest(await readBody(request, MOST_REQUEST_BYTES));
      await send(await this.#carryOut(asked, { send, tell, signal }));
    } catch (error) {
      await tell(`This did not run outside the sandbox. ${(error as Error).message}`);
      await send({ status: NOT_RUN });
    } finally {
      this.#open--;
      response.end();
    }
  }

  async #carryOut(asked: OutsideRequest, { send, tell, signal }: Asker): Promise<Ending> {
    const { run, outside } = this;
    const unused: string[] = [];
    const load = (): Promise<Prepared> => {
      const folder = mkdtempSync(path.join(outside.scratch, "command-"));
      unused.push(folder);
      return prepare(outside, asked, folder);
    };
    try {
      let prepared = await load();
      const args = { command: quote(asked.words), cwd: workingFolder(outside.workspace, asked.cwd) };
      const call = await run.call(TOOL, args, {
        facts: prepared.facts,
        signal,
        onPending: ({ review_url }) =>
          tell(`This runs outside the sandbox once it is approved at ${review_url}`),
        async loadFactsAgain() {
          prepared = await load();
          return prepared.facts;
        },
      });
      let status = NOT_RUN;
      try {
        const cut = await this.#watch.standing();
        const entriesBefore = prepared.isApart ? readdirSync(prepared.cwd).length : Infinity;
        status = await execute(prepared, asked.words.slice(1), send, AbortSignal.any([signal, cut]));
        if (cut.aborted) await tell(`The command was stopped. ${cut.reason.message}`);
        const hasLeftFiles = prepared.isApart && readdirSync(prepared.cwd).length > entriesBefore;
        if (hasLeftFiles) await tell(`It left files in ${prepared.cwd}. Copy them before this run ends.`);
        if (hasLeftFiles || prepared.refs) unused.pop();
        return { status, git: await gitEnding(outside, prepared) };
      } finally {
        run.report(call, status === 0 ? { ok: true } : { ok: false, summary: `Exit status ${status}` });
      }
    } finally {
      for (const folder of unused) rmSync(folder, { recursive: true, force: true });
    }
  }
}

interface Asker {
  send(message: OutsideMessage): Promise<void>;
  tell(text: string): Promise<void>;
  /** Aborted once nobody waits for the command. */
  signal: AbortSignal;
}
