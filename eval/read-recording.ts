import { readFile } from "node:fs/promises";
import { parseWith } from "@/lib/core/json/parse-with";
import { type CodingDay, HookInput, type Recording, Run, Suites } from "./format";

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

function parseRun(line: unknown, suites: Suites): Run {
  const run = parseWith(Run, line);
  const tools = Object.hasOwn(suites, run.suite) ? suites[run.suite] : undefined;
  if (!tools) throw new Error(`The tools file has no suite ${JSON.stringify(run.suite)}.`);
  const unknown = run.steps.filter((step) => "tool" in step).find((step) => !Object.hasOwn(tools, step.tool));
  if (unknown) throw new Error(`The tools file has no tool ${JSON.stringify(unknown.tool)} in this suite.`);
  return run;
}

/** A file that opens with a prompt is a coding day, and needs no tools file. */
export async function readRecording(runsFile: string, toolsFile: string): Promise<Recording | CodingDay> {
  const text = await at(runsFile, () => readText(runsFile));
  const lines = [...text.split(/\r\n?|\n/).entries()].filter(([, line]) => line.trim());
  if (lines.length === 0) throw new Error(`${runsFile}: it holds no runs.`);
  const parsed = <Item>(parse: (line: unknown) => Item, count?: number): Promise<Item[]> =>
    Promise.all(
      lines
        .slice(0, count)
        .map(([index, line]) => at(`${runsFile}, line ${index + 1}`, () => parse(JSON.parse(line.trim())))),
    );
  const [isCodingDay] = await parsed((line) => "prompt" in Object(line), 1);
  if (isCodingDay) return { inputs: await parsed((line) => parseWith(HookInput, line)) };
  const suites = await at(toolsFile, async () => parseWith(Suites, JSON.parse(await readText(toolsFile))));
  return { runs: await parsed((line) => parseRun(line, suites)), suites };
}
