import { statSync } from "node:fs";
import path from "node:path";
import type { Principal } from "@/lib/core/schema/session";
import { HOOK_FOLDER, readPrivate, writePrivate } from "./files";

export const LOGIN_FILE = path.join(HOOK_FOLDER, "login.json");

export interface Login {
  url: string;
  key: string;
  principal: Principal;
  /** The server's data folder, if it is on this machine and not the default one. */
  dataDir?: string;
}

export function saveLogin(login: Login): void {
  writePrivate(LOGIN_FILE, login);
}

/** Never reads the environment, which tools inherit and a project's settings can change. */
export function readLogin(): Login {
  const login = readPrivate<Partial<Login> | null>(LOGIN_FILE);
  if (!login?.url || !login.key || !login.principal) {
    throw new Error("The hook has no key. Run `countersign hook login` in a terminal of your own.");
  }
  if (process.platform !== "win32" && statSync(LOGIN_FILE).mode & 0o077) {
    throw new Error(`Other users can open ${LOGIN_FILE}. Rotate the key and run \`countersign hook login\`.`);
  }
  return login as Login;
}
