import { existsSync, writeSync } from "node:fs";
import { askSupervisor } from "@/lib/clients/sandbox/supervisor";
import { DEFAULT_DEADLINE, readDeadline } from "./deadline";
import { parseEvent } from "./event";
import { STATE_FOLDER } from "./files";
import { handleEvent } from "./handle-event";
import { LOGIN_FILE, readLogin } from "./login";
import { readText } from "./read-text";

/** How long a stopped hook may take to withdraw its call. */
const WITHDRAW_MS = 2000;

/** Claude Code goes ahead after every exit code but 2. */
function block(cause: unknown): void {
  try {
    const reason = cause instanceof Error ? cause.message : String(cause);
    writeSync(2, `Countersign's hook failed, so tool use is blocked. ${reason}\n`);
  } finally {
    process.exit(2);
  }
}

function readOptions(words: string[]): { deadline: number; batches: boolean } {
  const [option, value = "", ...rest] = words.filter((word) => word !== "--batches");
  if (option !== undefined && (option !== "--deadline" || rest.length > 0))
    throw new Error("Its options are --deadline SECONDS and --batches. See `countersign hook --help`.");
  return { deadline: option ? readDeadline(value) : DEFAULT_DEADLINE, batches: words.includes("--batches") };
}

function signalOnStop(): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      stop.abort(new Error(`It was stopped by ${name}.`));
      setTimeout(block, WITHDRAW_MS, stop.signal.reason);
    });
  }
  return stop.signal;
}

function print(answer: string): void {
  process.stdout.write(`${answer}\n`, (error) => (error ? block(error) : process.exit(0)));
}

async function main(): Promise<void> {
  const { deadline, batches } = readOptions(process.argv.slice(3));
  const late = `It had no answer within ${deadline} seconds.`;
  const leftMs = 1000 * (deadline - process.uptime());
  const due = Date.now() + leftMs;
  setTimeout(block, leftMs, late);
  if (process.stdin.isTTY)
    throw new Error("It reads an event from Claude Code. See `countersign hook --help`.");
  const text = await readText(process.stdin);
  // A project's settings can set the variable, but only a sandbox hides the login.
  if (process.env.COUNTERSIGN_SUPERVISOR && !existsSync(LOGIN_FILE)) {
    return print(await askSupervisor(`/hook?deadline=${deadline}`, text));
  }
  const answer = await handleEvent(parseEvent(text), {
    login: readLogin(),
    stateFolder: STATE_FOLDER,
    deadline: due,
    signal: signalOnStop(),
    batches,
    env: process.env,
    program: process.argv[1],
  });
  print(JSON.stringify(answer));
}

process.on("uncaughtException", block).on("unhandledRejection", block);
main().catch(block);
