// Tells the developer that a call waits. It gives a link and takes no answer, so nothing that reaches the terminal can approve.
import { closeSync, constants, openSync, statSync, writeSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "@/lib/core/schema/call";
import { printable } from "@/lib/shared/terminal";
import { HOOK_FOLDER, writePrivate } from "./files";

export type WaitingCall = Pick<Call, "tool" | "args" | "review_url">;

export interface AnnounceOptions {
  /** Whether standard error is a log that may take a line, as a supervisor's is and a hook's is not. */
  stderr?: boolean;
}

const TITLE = "Countersign: a call waits for you";
const SUBJECT_LENGTH = 120;
/** The arguments that say most about a call, best first. */
const SUBJECTS = ["command", "url", "file_path", "notebook_path", "path", "query"];
/** For all of a user's processes together, since each run of the hook is a new one. */
const ALERTS = { most: 3, withinMs: 10_000 };
const HELPER_MS = 5000;
/** Never looked up on PATH, which may hold a folder that the agent can write. */
const SYSTEM_FOLDERS = ["/usr/bin", "/bin", "/run/current-system/sw/bin"];

let lastLink: string | undefined;

function shorten(text: string, length: number): string {
  const shown = printable(text.slice(0, length + 1).replaceAll("\n", "↵"));
  return shown.length > length ? `${shown.slice(0, length).toWellFormed()}…` : shown;
}

/** The link comes first and the agent's words last, in quotes, so that they cannot pass for it. */
function describe({ tool, args, review_url }: WaitingCall): string {
  const subject = SUBJECTS.map((name) => args[name]).find((value) => typeof value === "string");
  const said = subject === undefined ? tool : `${shorten(tool, 60)}: ${subject.slice(0, SUBJECT_LENGTH)}`;
  return `${shorten(review_url, 400)} “${shorten(said, SUBJECT_LENGTH).replace(/[“”]/g, '"')}”`;
}

function mayAlert(): boolean {
  for (let slot = 0; slot < ALERTS.most; slot++) {
    const file = path.join(HOOK_FOLDER, "alerts", String(slot));
    try {
      if (Math.abs(Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0)) < ALERTS.withinMs)
        continue;
      writePrivate(file, slot);
    } catch {
      // Better too many alerts than none.
    }
    return true;
  }
  return false;
}

function systemProgram(name: string): string | undefined {
  return SYSTEM_FOLDERS.map((folder) => path.join(folder, name)).find((file) =>
    statSync(file, { throwIfNoEntry: false }),
  );
}

/** What a system program prints, or nothing if it is missing or fails. */
async function outputOf(name: string, args: string[]): Promise<string> {
  const program = systemProgram(name);
  if (!program) return "";
  const { execFile } = await import("node:child_process");
  return new Promise((resolve) => {
    execFile(program, args, { cwd: "/", env: {} as NodeJS.ProcessEnv, timeout: HELPER_MS }, (error, text) =>
      resolve(error ? "" : text),
    );
  });
}

function desktopCommand(text: string): [program: string | undefined, ...args: string[]] {
  const own = process.env.COUNTERSIGN_NOTIFIER;
  if (own) return [path.isAbsolute(own) ? own : undefined, TITLE, text];
  if (process.platform === "darwin") {
    const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
    return [systemProgram("osascript"), "-e", script, TITLE, text];
  }
  return [systemProgram("notify-send"), "--app-name=Countersign", "--", TITLE, asBody(text)];
}

/** `notify-send` reads backslash escapes in a body, and the desktop then reads markup. */
export function asBody(text: string): string {
  return text.replace(/[&<>\\]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign] ?? "\\\\");
}

async function tellDesktop(text: string): Promise<void> {
  const [program, ...args] = desktopCommand(text);
  if (!program) return;
  const { spawn } = await import("node:child_process");
  spawn(program, args, { cwd: "/", stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

/** A notification and the bell. Neither draws or moves the cursor, and a terminal drops a sequence that it does not know. */
function alertSequence(text: string): string {
  const { TERM = "", TERM_PROGRAM = "", LC_TERMINAL = "", TMUX } = process.env;
  const names = `${TERM} ${TERM_PROGRAM} ${LC_TERMINAL}`;
  if (/^(dumb|linux)$/.test(TERM)) return "\x07";
  let body = `9;${TITLE}: ${text}`;
  if (/kitty/i.test(names)) body = `99;;${TITLE}: ${text}`;
  else if (/foot|rxvt/i.test(names)) body = `777;notify;${TITLE};${text.replaceAll(";", "；")}`;
  const sequence = `\x1b]${body}\x07`;
  return `${TMUX ? `\x1bPtmux;\x1b${sequence}\x1b\\` : sequence}\x07`;
}

function openTerminal(device: string): { device: string; fd: number } | undefined {
  try {
    return { device, fd: openSync(device, constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK) };
  } catch {
    return undefined;
  }
}

/** Claude Code starts hooks without a controlling terminal, and tells them which process it is. */
async function findTerminal(): Promise<ReturnType<typeof openTerminal>> {
  const own = openTerminal("/dev/tty");
  const { CLAUDE_PID = "" } = process.env;
  if (own || !/^\d+$/.test(CLAUDE_PID)) return own;
  const name = (await outputOf("ps", ["-o", "tty=", "-p", CLAUDE_PID])).trim();
  return /^(pts\/|tty)\w+$/.test(name) ? openTerminal(`/dev/${name}`) : undefined;
}

/** A full-screen program reads keys one at a time, so the terminal's line mode says that none is running. */
async function takesLines(device: string): Promise<boolean> {
  return /\sicanon\b/.test(
    await outputOf("stty", [process.platform === "darwin" ? "-f" : "-F", device, "-a"]),
  );
}

/** Waits a while for a terminal that is stopped or behind, since half a sequence would swallow what follows it. */
async function writeWhole(fd: number, text: string): Promise<void> {
  let rest = Buffer.from(text);
  for (let tries = 0; tries < 200; tries++) {
    try {
      rest = rest.subarray(writeSync(fd, rest));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
    }
    if (rest.length === 0) return;
    await sleep(50, undefined, { ref: false });
  }
}

async function tellTerminal(text: string, isAlert: boolean): Promise<void> {
  const terminal = await findTerminal();
  if (!terminal) return;
  try {
    if (isAlert) await writeWhole(terminal.fd, alertSequence(text));
    if (await takesLines(terminal.device)) await writeWhole(terminal.fd, `\n${TITLE}: ${text}\n`);
  } finally {
    closeSync(terminal.fd);
  }
}

async function tell(call: WaitingCall, { stderr }: AnnounceOptions): Promise<void> {
  if (call.review_url === lastLink) return;
  lastLink = call.review_url;
  const text = describe(call);
  const isAlert = process.env.COUNTERSIGN_NOTIFIER !== "off" && mayAlert();
  if (stderr && !process.stderr.isTTY) console.error(`${TITLE}: ${text}`);
  await Promise.allSettled([isAlert && tellDesktop(text), tellTerminal(text, isAlert)]);
}

/** Never throws or blocks, and never writes to standard output. */
export function announce(call: WaitingCall, options: AnnounceOptions = {}): void {
  tell(call, options).catch(() => {});
}
