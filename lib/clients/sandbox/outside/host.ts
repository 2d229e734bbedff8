import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { isWithin } from "@/lib/clients/hook/paths";
import { realPath } from "@/lib/clients/hook/real-path";

/** Countersign's own settings, and those that would point git at another repository. */
const WITHHELD =
  /^(COUNTERSIGN_|GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|\w*OBJECT_DIRECTOR\w+)$|npm_(package|lifecycle|config_local)_)/;
const QUERY_MS = 15_000;

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The machine outside the sandbox, without anything that the sandbox can have written. */
export class Host {
  readonly env: NodeJS.ProcessEnv;
  readonly #writable: string[];
  readonly #path: string[];

  constructor(env: NodeJS.ProcessEnv, writable: string[]) {
    this.#writable = writable.flatMap((folder) => [folder, realPath(folder)]);
    this.#path = (env.PATH ?? "")
      .split(path.delimiter)
      .filter((folder) => path.isAbsolute(folder) && !this.isWritable(folder));
    const kept = Object.entries(env).filter(([name]) => !WITHHELD.test(name));
    // An empty PATH would mean the working folder.
    const PATH = this.#path.join(path.delimiter) || "/usr/bin";
    this.env = { ...(Object.fromEntries(kept) as NodeJS.ProcessEnv), PATH };
  }

  /** Also true of a path that only passes through a writable folder, where a link can be changed. */
  isWritable(file: string): boolean {
    const parent = path.dirname(file);
    const real = realPath(file);
    if (this.#writable.some((folder) => isWithin(real, folder))) return true;
    return parent !== file && this.isWritable(parent);
  }

  find(name: string): string | undefined {
    const named = path.isAbsolute(name) ? [name] : [];
    const files = name.includes("/") ? named : this.#path.map((folder) => path.join(folder, name));
    return files.find((file) => isProgram(file) && !this.isWritable(file));
  }

  program(name: string): string {
    const file = this.find(name);
    if (file) return file;
    throw new Error(
      `There is no program ${JSON.stringify(name)} outside the folders that the sandbox can write.`,
    );
  }

  /** A quick command's output, or undefined if it fails. Its errors are dropped, since they can quote any file. */
  async query([name = "", ...args]: string[], cwd: string, env: object = {}): Promise<string | undefined> {
    const options = { cwd, env: { ...this.env, ...env }, timeout: QUERY_MS, maxBuffer: 2 ** 28 };
    return promisify(execFile)(this.program(name), args, options).then(
      ({ stdout }) => stdout.trimEnd(),
      () => undefined,
    );
  }
}
