import { readFile } from "node:fs/promises";
import { parseWith } from "@/lib/core/json/parse-with";
import { type Recording, Run, Suites } from "./format";

/** Puts the place in front of whatever goes wrong there. */
export async function at<Result>(place: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    const kind = cause instanceof SyntaxError ? "not JSON: " : "";
    throw new Error(`${place}: ${kind}${(cause as Error).message}`, { cause });
  }
}

/** Decoding is strict, since a replaced byte would change the text that is traced. It drops a BOM. */
async function readText(file: string): Promise<string> {
  return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
}

function parseRun(line: string, suites: Suites): Run {
  const run = parseWith(Run, JSON.parse(line));
  const tools = Object.hasOwn(suites, run.suite) ? suites[run.suite] : undefined;
  if (!tools) throw new Error(`The tools file has no suite ${JSON.stringify(run.suite)}.`);
  const unknown = run.steps.find((step) => !Object.hasOwn(tools, step.tool));
  if (unknown) throw new Error(`The tools file has no tool ${JSON.stringify(unknown.tool)} in this suite.`);
  return run;
}

export async function readRecording(runsFile: string, toolsFile: string): Promise<Recording> {
  const text = await at(runsFile, () => readText(runsFile));
  const suites = await at(toolsFile, async () => parseWith(Suites, JSON.parse(await readText(toolsFile))));
  const runs: Run[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (line.trim())
      runs.push(await at(`${runsFile}, line ${index + 1}`, () => parseRun(line.trim(), suites)));
  }
  if (runs.length === 0) throw new Error(`${runsFile}: it holds no runs.`);
  return { runs, suites };
}
