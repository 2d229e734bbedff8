// `countersign run`, bundled as one file so that it starts quickly.
import path from "node:path";
import { parseArgs } from "node:util";
import { expandHome } from "@/lib/clients/hook/real-path";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";
import { clearAway } from "./files/leftovers";
import type { SandboxOptions } from "./run";
import { supervise } from "./supervise";

/** As with `env` and `docker run`: the fault is not the command's. */
const DID_NOT_RUN = 125;
const USAGE =
  "Usage: countersign run [--workspace DIR] [--env NAME] [--hide PATH] [--principal ID] -- COMMAND...";
const OPTIONS = {
  workspace: { type: "string" },
  env: { type: "string", multiple: true },
  hide: { type: "string", multiple: true },
  principal: { type: "string" },
} as const;

/** The command starts at `--`, or at the first word that is no option. */
function readOptions(args: string[]): SandboxOptions {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const start = tokens.find(({ kind }) => kind !== "option");
  const command = start ? args.slice(start.index + (start.kind === "positional" ? 0 : 1)) : [];
  try {
    const { values } = parseArgs({ args: args.slice(0, start?.index), options: OPTIONS });
    if (!command[0]) throw new Error("Name the command to run.");
    if (Object.values(values).flat().includes("")) throw new Error("An option's value is empty.");
    const { workspace, principal, env, hide } = values;
    const unreadable = hide?.map((file) => path.resolve(expandHome(file)));
    return { command, workspace, principal, passEnv: env, unreadable };
  } catch (error) {
    throw new StartupError(`${(error as Error).message}\n${USAGE}`);
  }
}

async function main([verb, ...args]: string[]): Promise<number> {
  if (verb === "run") return supervise(readOptions(args));
  const [id, folder] = args;
  if (id && folder) clearAway(id, folder);
  return 0;
}

main(process.argv.slice(2)).then(process.exit, (error) => {
  console.error(isStartupError(error) ? error.message : error);
  process.exit(DID_NOT_RUN);
});
