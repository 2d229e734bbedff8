import { homedir } from "node:os";
import path from "node:path";
import { readText, type ServerList } from "./server-list";

export type Environment = Record<string, string | undefined>;

const BRACED = /\$\{(?<reference>[^}]+?)(?::-(?<fallback>[^}]*))?\}/;
/** Gemini CLI's form. It counts only where a value starts, so that a password or a script keeps its `$`. */
const BARE = /(?<=^|^Bearer |^--[\w-]+=)\$(?<bare>[A-Z_][A-Z\d_]*)\b/;
const REFERENCE = new RegExp(`${BRACED.source}|${BARE.source}`, "g");

/** Fills in the references that clients allow in a server list. */
export class Variables {
  /** The files that were read for their secrets, which sandboxed servers must not see. */
  readonly hidden: string[];
  readonly #folder: string;
  readonly #values: Environment;

  constructor(
    file: string,
    env: Environment,
    private readonly inputs: ServerList["inputs"],
  ) {
    this.hidden = [path.resolve(file)];
    const folder = path.dirname(path.resolve(file)).replace(/[\\/]\.(vscode|cursor|gemini|zed|codex)$/, "");
    this.#folder = folder;
    this.#values = {
      CLAUDE_PROJECT_DIR: folder,
      ...env,
      workspaceFolder: folder,
      workspaceRoot: folder,
      workspaceFolderBasename: path.basename(folder),
      userHome: homedir(),
      pathSeparator: path.sep,
      "/": path.sep,
    };
  }

  find(name: string): string | undefined {
    return Object.hasOwn(this.#values, name) ? this.#values[name] : undefined;
  }

  get(name: string): string {
    const value = this.find(name);
    if (value === undefined) throw new Error(`the environment variable ${name} is not set`);
    return value;
  }

  /** `leave` says which variables the server's program fills in itself. */
  fill(text: string, leave: (name: string) => boolean = () => false): string {
    return text.replace(REFERENCE, (written, reference?: string, fallback?: string, bare?: string) => {
      if (leave(bare ?? reference ?? "")) return written;
      if (bare) return /[A-Z]_[A-Z]/.test(bare) ? this.get(bare) : (this.find(bare) ?? written);
      const [, kind, name = ""] = /^(?:(env|input|file):)?(.*)$/s.exec(reference ?? "") ?? [];
      if (kind === "file") return this.readSecrets(name).trim();
      if (kind === "input") return this.#input(name);
      return fallback === undefined ? this.get(name) : this.find(name) || fallback;
    });
  }

  /** A path as the list means it. */
  locate(name: string): string {
    return path.resolve(this.#folder, inHome(this.fill(name)));
  }

  readSecrets(name: string): string {
    const file = this.locate(name);
    this.hidden.push(file);
    return readText(file);
  }

  #input(id: string): string {
    // With a prefix, so that an input named "api-key" is not given some other service's API_KEY.
    const name = `MCP_INPUT_${id.toUpperCase().replace(/[^A-Z\d]+/g, "_")}`;
    const value = this.find(name) ?? this.inputs.get(id);
    if (typeof value === "string") return value;
    throw new Error(
      `the gateway cannot prompt for the input "${id}", so set the environment variable ${name}`,
    );
  }
}

export function inHome(file: string): string {
  return file.replace(/^~(?=[\\/]|$)/, () => homedir());
}
