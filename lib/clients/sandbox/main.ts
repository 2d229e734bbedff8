// `countersign run`, bundled as one file so that it starts quickly.
import { parseArgs } from "node:util";
import { isStartupError, StartupError } from "@/lib/shared/startup-error";
import { clearAway } from "./files/leftovers";
import { runSandboxed, type SandboxOptions } from "./run";

/** As with `env` and `docker run`: the fault is not the command's. */
const DID_NOT_RUN = 125;
const USAGE = "Usage: countersign run [--workspace DIR] [--env NAME]... -- COMMAND...";
const OPTIONS = { workspace: { type: "string" }, env: { type: "string", multiple: true } } as const;

/** The command starts at `--`, or at the first word that is no option. */
function readOptions(args: string[]): SandboxOptions {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const start = tokens.find(({ kind }) => kind !== "option");
  const command = start ? args.slice(start.index + (start.kind === "positional" ? 0 : 1)) : [];
  try {
    const { values } = parseArgs({ args: args.slice(0, start?.index), options: OPTIONS });
    if (!command[0]) throw new Error("Name the command to run.");
    if (values.workspace === "") throw new Error("--workspace is empty.");
    return { command, workspace: values.workspace, passEnv: values.env };
  } catch (error) {
    throw new StartupError(`${(error as Error).message}\n${USAGE}`);
  }
}

async function main([verb, ...args]: string[]): Promise<number> {
  if (verb === "run") return runSandboxed(readOptions(args));
  clearAway(args[0] ?? "");
  return 0;
}

main(process.argv.slice(2)).then(process.exit, (error) => {
  console.error(isStartupError(error) ? error.message : error);
  process.exit(DID_NOT_RUN);
});
