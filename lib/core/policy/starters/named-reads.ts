import type { Waiver } from "@/lib/core/schema/policy";

const READS = [
  "pr view",
  "pr list",
  "pr checks",
  "pr diff",
  "pr status",
  "issue view",
  "issue list",
  "run view",
  "run list",
  "run watch",
];
/** Not `--repo` (another host), `--web` (a browser), nor `--jq` and `--template` (the environment). */
const OPTIONS =
  "comments json watch required fail-fast interval state limit label author assignee base head branch workflow status job log log-failed exit-status name-only patch search";
/** Without a colon or a leading dash, it is no URL and no option. */
const VALUE = String.raw`[\w@][\w@ ,./#-]*`;
const PLAIN_WORD = `^(${VALUE}|-[cL]|--(${OPTIONS.replaceAll(" ", "|")})(=${VALUE})?)$`;

/** Reads that a sandbox may have run outside with nobody asked. `facts.words` is the very argument list that runs. */
export const NAMED_READS: Waiver = {
  id: "reads-outside-the-sandbox",
  description: "These gh commands only read, as long as their options are plain",
  tools: ["command.outside"],
  when: [
    "size(facts.words) >= 3 && facts.words[0] == 'gh' && !has(facts.files)",
    `facts.words[1] + ' ' + facts.words[2] in [${READS.map((read) => `'${read}'`).join(", ")}]`,
    `facts.words.all(word, word.matches(r'${PLAIN_WORD}'))`,
  ].join(" &&\n"),
};
