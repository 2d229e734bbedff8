import { openMailWarning } from "@/lib/core/egress/open-mail";
import { pointerTo } from "@/lib/core/json/parse-with";
import { childPath, isUnder, keysOf, membersOf } from "@/lib/core/json/pointer";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import type { Consequence, Policy, ToolPolicy } from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";
import { approvalOf } from "./approval-of";
import { placeholdersOf } from "./headline";
import { nameWords } from "./name-words";
import { declaredUnder, isPattern, isUndeclared } from "./tool-patterns";
import { waiverWarnings } from "./waiver-warnings";

interface Argument {
  path: string;
  words: string;
  schema: JsonObject;
}

/** A tool takes such text if an open argument is named `plainly`, or is a `carrier` in a tool that is `about` it. */
const FREE_FORMS = [
  {
    what: "SQL",
    plainly: /\bsql\b/,
    about:
      /\b(sql|sqlite|mysql|postgres|postgresql|bigquery|(query|execute) (the )?(db|database)|(db|database) (query|execute))\b/,
    carrier: /\b(query|queries|statements?|input|text)$/,
  },
  {
    what: "shell commands or code",
    plainly: /\b(cmd|command|commands|command line|argv|script|shell|bash)$/,
    about:
      /\b(shell|bash|zsh|powershell|terminal|ssh|exec|eval|python|(run|execute) (a )?(command|code|script))\b/,
    carrier: /\b(code|args|arguments|input|source|expression|line)$/,
  },
  {
    what: "HTTP requests",
    plainly: /^(http (method|request)|headers)$/,
    about: /\b(https?|curl|wget|(api|web|rest) (request|call)|(fetch|request|call) (url|api))\b/,
    carrier: /\b(url|uri|endpoint|method|request)$/,
  },
];

const AMOUNT = /\b(amount|total|price|sum|quantity|cents)\b/;

function argumentsOf(schema: Json | undefined, path = ""): Argument[] {
  if (!isJsonObject(schema)) return [];
  const own = membersOf(schema.properties ?? null).flatMap(([key, member]) => {
    const argument = {
      path: childPath(path, key),
      words: nameWords(key),
      schema: isJsonObject(member) ? member : {},
    };
    return [argument, ...argumentsOf(member, argument.path)];
  });
  return [...own, ...argumentsOf(schema.items, `${path}/*`)];
}

/** Whether the schema leaves the text to the agent. */
function isOpen(schema: JsonObject): boolean {
  if (["enum", "const", "pattern"].some((keyword) => keyword in schema)) return false;
  if (isJsonObject(schema.items)) return isOpen(schema.items);
  return [schema.type ?? "string"]
    .flat()
    .some((type) => type === "string" || type === "array" || type === "object");
}

function freeFormOf(name: string, tool: ToolPolicy, args: Argument[]): string | undefined {
  const subject = `${nameWords(name)} . ${tool.description?.toLowerCase() ?? ""}`;
  const open = args.filter(({ schema }) => isOpen(schema));
  const takesAnything = args.length === 0 && tool.args?.additionalProperties !== false;
  return FREE_FORMS.find(
    ({ plainly, about, carrier }) =>
      open.some(({ words }) => plainly.test(words)) ||
      (about.test(subject) && (takesAnything || open.some(({ words }) => carrier.test(words)))),
  )?.what;
}

/** False only where the schema says what a value holds, and these keys lead to none of it. */
function mayHold(schema: Json | undefined, [key, ...rest]: string[]): boolean {
  if (key === undefined || !isJsonObject(schema)) return true;
  if (["$ref", "allOf", "anyOf", "oneOf", "patternProperties"].some((word) => word in schema)) return true;
  const { type, properties, items } = schema;
  if (type === "array") return /^(\d+|\*)$/.test(key) && mayHold(items, rest);
  if (!isJsonObject(properties)) return typeof type !== "string" || type === "object";
  return key === "*" || (Object.hasOwn(properties, key) && mayHold(properties[key], rest));
}

function* toolWarnings(name: string, tool: ToolPolicy): Generator<PolicyRemark> {
  const at = (field: keyof ToolPolicy): string => pointerTo(["tools", name, field]);
  const { guard, destinations = [] } = tool;
  const args = argumentsOf(tool.args);
  const approval = approvalOf(tool);
  const freeForm = approval !== "always" && freeFormOf(name, tool, args);
  if (freeForm) {
    const message = `“${name}” seems to take free-form ${freeForm}, and can run without a person. Set its approval to “always”, or narrow its arguments`;
    yield { path: at("approval"), message };
  }
  if (/^\*+$/.test(name) && approval !== "always") {
    const message = `“${name}” matches any tool, whatever it does, and lets it run without a person. Narrow the pattern, or set its approval to “always”`;
    yield { path: at("approval"), message };
  }
  if (isPattern(name) && tool.definition) {
    const message = `A definition is that of one tool, so every other tool that “${name}” matches would be held as changed`;
    yield { path: at("definition"), message };
  }
  if (tool.effect === "send" && destinations.length === 0) {
    const message = `“${name}” sends, but declares no destination. Say which arguments name where it goes, so that the allowlist applies to them`;
    yield { path: at("destinations"), message };
  }
  for (const { name: argument, pattern, offset } of placeholdersOf(tool.headline ?? "")) {
    if (mayHold(tool.args, keysOf(pattern))) continue;
    const message = `“${name}” has no argument “${argument}”, so its headline would show that as missing`;
    yield { path: at("headline"), message, offset };
  }
  if (approval !== "ungrounded" || !guard) return;
  const decisive = [...destinations, ...args.filter(({ words }) => AMOUNT.test(words))];
  for (const path of new Set(decisive.map(({ path }) => path))) {
    if (guard.some((pattern) => isUnder(path, pattern) || pattern === `${path}/*`)) continue;
    const message = `The guard of “${name}” leaves out ${path}, so the model may choose it without a person`;
    yield { path: at("guard"), message };
  }
}

function consequencesOf(policy: Policy): [path: PropertyKey[], item: Consequence][] {
  return (["rules", "limits"] as const).flatMap((section) =>
    (policy[section] ?? []).map((item, index): [PropertyKey[], Consequence] => [[section, index], item]),
  );
}

function* absentToolWarnings(policy: Policy): Generator<PolicyRemark> {
  const waivers = (policy.waivers ?? []).map((waiver, index) => [["waivers", index], waiver] as const);
  for (const [path, { id, tools = [] }] of [...consequencesOf(policy), ...waivers]) {
    for (const [index, tool] of tools.entries()) {
      if (!isUndeclared(policy.tools, tool)) continue;
      const message = `The policy has no tool “${tool}”, so “${id}” does nothing for it`;
      yield { path: pointerTo([...path, "tools", index]), message };
    }
  }
}

/** A pattern selects among the tools that `tools` declares, and declares none by itself. */
function* idlePatternWarnings(policy: Policy): Generator<PolicyRemark> {
  const lists = [
    ...Object.entries(policy.agents).map(([name, { tools }]) => ({ path: ["agents", name], tools })),
    ...(["rules", "limits", "waivers"] as const).flatMap((section) =>
      (policy[section] ?? []).map(({ tools = [] }, index) => ({ path: [section, index], tools })),
    ),
    ...(policy.data?.allow ?? []).map(({ tools }, index) => ({ path: ["data", "allow", index], tools })),
  ];
  const named = [
    ...lists.flatMap(({ path, tools }) =>
      tools.map((name, index) => ({ at: [...path, "tools", index], name })),
    ),
    ...(policy.egress?.allow ?? []).map(({ tool = "" }, index) => ({
      at: ["egress", "allow", index, "tool"],
      name: tool,
    })),
  ];
  for (const { at, name } of named) {
    if (!isPattern(name) || declaredUnder(policy.tools, name).length > 0) continue;
    const message = `“${name}” matches none of the policy's tools, so it does nothing here. Declare them under \`tools\`, by name or by pattern`;
    yield { path: pointerTo(at), message };
  }
}

/** Not a macro, as in `args.all(…)`, nor a field of something else, as in `facts.args.id`. */
const ARGUMENT_READ = /(?<=(?<![\w.])args\.)\w+\b(?!\s*\()/g;

/** A rule or limit that reads an argument which a tool's schema lacks would deny every call to that tool, and a waiver waive none. */
function* absentArgumentWarnings(policy: Policy): Generator<PolicyRemark> {
  const readers = [
    ...(["rules", "waivers"] as const).flatMap((section) =>
      (policy[section] ?? []).map((item, index) => {
        // A condition that tests for presence or for the tool may well skip the argument.
        const names = /\bhas\(|\btool\b|\beffect\b| in args\b/.test(item.when)
          ? []
          : item.when.match(ARGUMENT_READ);
        return { item, at: [section, index, "when"], names: names ?? [] };
      }),
    ),
    ...(policy.limits ?? []).flatMap((limit, index) =>
      (["sum", "per"] as const).map((field) => ({
        item: limit,
        at: ["limits", index, field],
        names: keysOf(limit[field]?.startsWith("/") ? limit[field] : "")
          .slice(0, 1)
          .filter((key) => key !== "*"),
      })),
    ),
  ];
  for (const { item, at, names } of readers) {
    for (const name of new Set(names)) {
      const lacking = (item.tools ?? ["*"])
        .flatMap((tool) => declaredUnder(policy.tools, tool))
        .filter((tool) => {
          const properties = policy.tools[tool]?.args?.properties;
          return isJsonObject(properties) && !Object.hasOwn(properties, name);
        });
      if (lacking.length === 0) continue;
      const message = `“${lacking[0]}” has no argument “${name}”, so “${item.id}” would ${"then" in item ? "deny each" : "waive none"} of its calls. Check the spelling, or name the tools that it is for`;
      yield { path: pointerTo(at), message };
    }
  }
}

function entryWarnings(policy: Policy): PolicyRemark[] {
  return (policy.egress?.allow ?? []).flatMap((entry, index) => {
    const message = openMailWarning(entry);
    return message ? { path: pointerTo(["egress", "allow", index, "match"]), message } : [];
  });
}

/** What is allowed but probably not meant. Advice only: no decision depends on it. */
export function findWarnings(policy: Policy): PolicyRemark[] {
  const ofTools = Object.entries(policy.tools).flatMap(([name, tool]) => [...toolWarnings(name, tool)]);
  return [
    ...ofTools,
    ...absentToolWarnings(policy),
    ...idlePatternWarnings(policy),
    ...absentArgumentWarnings(policy),
    ...waiverWarnings(policy),
    ...entryWarnings(policy),
  ];
}
