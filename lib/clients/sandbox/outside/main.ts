// The stand-ins and `countersign outside`, bundled as one file. It runs inside the sandbox.
import { NOT_RUN } from "./messages";
import { standIn, stepOutside } from "./stand-ins";

async function main([verb, ...args]: string[]): Promise<number> {
  if (verb !== "outside") return standIn(JSON.parse(verb ?? "{}"), args);
  const words = args[0] === "--" ? args.slice(1) : args;
  if (words.length === 0) throw new Error("Name the command: countersign outside -- COMMAND...");
  return stepOutside(words);
}

main(process.argv.slice(2)).then(
  (status) => {
    process.exitCode = status;
  },
  (error: Error) => {
    console.error(`Countersign: ${error.message}`);
    process.exitCode = NOT_RUN;
  },
);
