import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "@/lib/shared/package-root";
import type { Run } from "../run-session";
import { quote } from "../runtime";
import { Host } from "./host";
import type { Outside } from "./prepare";
import { findRepository } from "./repository";
import type { Originals } from "./stand-ins";

/** A shell picks out the commands that may step outside, so that the others do not wait for Node.js to start. */
function writeStandIns(folder: string, originals: Originals): void {
  const dist = (name: string): string => path.join(packageRoot(), "dist", name);
  const standIn = (name: string): string =>
    `exec ${quote([process.execPath, dist("outside.cjs"), JSON.stringify(originals), name])} "$@"`;
  const { git, gh, npm } = originals;
  const scripts = {
    countersign: `exec ${quote([process.execPath, dist("countersign.js")])} "$@"`,
    gh: gh && standIn("gh"),
    git:
      git &&
      `for word; do case $word in push|fetch|pull|ls-remote) ${standIn("git")};; esac; done\nexec ${quote([git])} "$@"`,
    npm: npm && `[ "$1" = publish ] && ${standIn("npm")}\nexec ${quote([npm])} "$@"`,
  };
  for (const [name, script] of Object.entries(scripts)) {
    if (script) writeFileSync(path.join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
}

export interface OutsideSetUp {
  outside: Outside;
  /** The folder of the stand-ins. */
  pathPrefix: string;
  unreadable: string[];
}

/** Before the sandbox starts. `folder` is the run's own, which the sandbox cannot write. */
export async function setUpOutside(
  { workspace, login }: Run,
  folder: string,
  writable: string[],
): Promise<OutsideSetUp> {
  const [pathPrefix, scratch, hidden] = ["bin", "outside", "hidden"].map((name) => {
    mkdirSync(path.join(folder, name));
    return path.join(folder, name);
  }) as [string, string, string];
  const keyless = Object.entries(process.env).filter(([, value]) => !value?.includes(login.key));
  const host = new Host(Object.fromEntries(keyless) as NodeJS.ProcessEnv, writable);
  const repository = await findRepository(host, workspace, path.join(hidden, "gitconfig"));
  const [git, gh, npm] = ["git", "gh", "npm"].map((name) => host.find(name));
  writeStandIns(pathPrefix, { git, gh, npm, repository: repository?.folder });
  return { outside: { host, workspace, repository, scratch }, pathPrefix, unreadable: [hidden] };
}
