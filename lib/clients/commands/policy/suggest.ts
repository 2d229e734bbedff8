import { toYaml } from "@/lib/core/json/to-yaml";
import { counted } from "@/lib/core/schema/counted";
import type { PolicyVersion } from "@/lib/core/schema/policy";
import type { Suggestion, Suggestions } from "@/lib/core/schema/suggestion";
import { additionOf } from "@/lib/core/suggestions/accept";
import { describeEvidence, describeFree, describeGain, titleOf } from "@/lib/core/suggestions/describe";
import { say } from "@/lib/shared/terminal";
import { adminClient, type ServerOptions } from "../admin-client";
import { load } from "./commands";

const MOST_CALLS = 3;

function printNotes(suggestion: Suggestion): void {
  const ids = suggestion.calls.slice(0, MOST_CALLS).map(({ id }) => id);
  const notes = [
    titleOf(suggestion),
    `${describeGain(suggestion)} ${describeEvidence(suggestion)}`,
    ...(suggestion.kind === "waiver" ? [describeFree(suggestion.free)] : []),
    ...suggestion.cautions,
    `Calls: ${ids.join(", ")}`,
  ];
  for (const note of notes) say(`# ${note}`);
  say("");
}

/** For the file, or without one for the policy in force. It changes neither. */
export async function suggest(
  file: string | undefined,
  options: ServerOptions & { json?: boolean },
): Promise<void> {
  const server = adminClient(options);
  const { policy } = file ? await load(file) : await server.json<PolicyVersion>("/policy");
  const ask = (): Promise<Suggestions> =>
    server.json("/policy/suggestions", { method: "POST", body: policy });
  let answer = await ask();
  for (let before = Infinity; answer.unfinished > 0 && answer.unfinished < before; answer = await ask())
    before = answer.unfinished;
  if (options.json) return void console.log(JSON.stringify(answer, null, 2));

  for (const suggestion of answer.data) printNotes(suggestion);
  if (answer.data.length > 0) for (const line of toYaml(additionOf(...answer.data)).split("\n")) say(line);
  for (const { tool, reason } of answer.withheld) say(`# ${tool}: ${reason}`);
  const left = answer.unfinished > 0 ? ` There was no time for ${counted(answer.unfinished, "tool")}.` : "";
  say(`# ${counted(answer.data.length, "suggestion")} from ${counted(answer.replayed, "call")}.${left}`);
}
