import { type Document, isMap, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { isMergeKey, printYaml, toYaml } from "@/lib/core/json/to-yaml";
import { compileArgsSchema } from "@/lib/core/policy/args-schema";
import { draftTool } from "@/lib/core/policy/draft-tool";
import { declaredAs, matchesTool } from "@/lib/core/policy/tool-patterns";
import type { JsonObject } from "@/lib/core/schema/common";
import { ToolPolicy } from "@/lib/core/schema/policy";
import { StartupError } from "@/lib/shared/startup-error";
import { complain, printable } from "@/lib/shared/terminal";
import { definedAs } from "./definition";
import { rounded } from "./exact-values";
import { importSchema, sampleArgs } from "./import-schema";
import { type Offer, READS, type Upstream } from "./upstream";

export interface Draft {
  name: string;
  policy: ToolPolicy;
  comments: string[];
  /** The part of the name that stands for its server. */
  prefix?: string;
}

/** Names of tools, in which `*` stands for any text. */
export interface OperatorsWord {
  read?: string[];
  internal?: string[];
}

const LONGEST_DESCRIPTION = 4000;

/** As text that a policy can hold, with every hidden character spelt out. */
function plainText(text: string): string | undefined {
  const lines = text.trim().replaceAll("\t", "  ").split(/\r?\n/);
  const plain = lines.map((line) => printable(line.trimEnd())).join("\n");
  if (plain.length <= LONGEST_DESCRIPTION) return plain || undefined;
  return `${plain.slice(0, LONGEST_DESCRIPTION - 1).toWellFormed()}…`;
}

function draftOffer(name: string, { tool, digest }: Offer): Draft {
  const schema = rounded(tool.inputSchema) as JsonObject;
  const { effect, destinations } = draftTool(tool.name, [sampleArgs(schema, tool.name)]);
  const hints = tool.annotations ?? {};
  const description = plainText(tool.description ?? "");
  const policy: ToolPolicy = {
    effect: hints.openWorldHint ? "send" : effect,
    ...(description && { description, described_by: "server" }),
    args: importSchema(schema),
    destinations,
    definition: digest,
    defined_as: definedAs(tool),
  };
  const comments = hints.readOnlyHint
    ? ["The server says that this only reads, which nothing has checked."]
    : [];
  return { name, policy, comments };
}

/** Why a policy could not hold this draft, if it could not. */
function problemWith({ policy }: Draft): string | undefined {
  try {
    compileArgsSchema(ToolPolicy.parse(policy).args ?? {});
    return undefined;
  } catch {
    return "its arguments have names that a policy cannot hold";
  }
}

export async function draftServer(upstream: Upstream): Promise<Draft[]> {
  const drafts = [...(await upstream.offers())].flatMap(([name, offer]) => {
    const draft = draftOffer(name, offer);
    const problem = problemWith(draft);
    if (problem) complain(`Left out the tool "${offer.tool.name}" of "${upstream.id}": ${problem}.`);
    return problem ? [] : [draft];
  });
  const add = (name: string, policy: ToolPolicy): number =>
    drafts.push({ name: upstream.prefix + name, policy, comments: [] });
  const [hasResources, hasPrompts] = [await upstream.has("resources"), await upstream.has("prompts")];
  if (hasResources || hasPrompts) {
    const description = "Read a resource or prompt exactly as the server lists it.";
    add(READS.listed, { effect: "read", internal: true, description });
  }
  if (hasResources) {
    add(READS.resource, { effect: "send", description: "Read a resource. The server learns the URI." });
  }
  if (hasPrompts) {
    add(READS.prompt, { effect: "send", description: "Get a prompt. The server learns the arguments." });
  }
  return drafts.map((draft) => ({ ...draft, prefix: upstream.prefix }));
}

/** A pattern means the servers' own names for their tools, and failing that the names with their prefixes. */
function draftsNamed(drafts: Draft[], pattern: string): Draft[] {
  const own = drafts.filter(({ name, prefix = "" }) => matchesTool(pattern, name.slice(prefix.length)));
  if (own.length > 0 && !pattern.includes("__")) return own;
  // `read_*` does not mean every tool of a server named "read".
  const whole = drafts.filter(
    ({ name, prefix }) => matchesTool(pattern, name) && pattern !== `${prefix?.slice(0, -1)}*`,
  );
  return whole.length > 0 ? whole : own;
}

/** Returns the names and patterns that cover no tool. */
export function applyOperatorsWord(drafts: Draft[], { read = [], internal = [] }: OperatorsWord): string[] {
  const named = (pattern: string): Draft[] => draftsNamed(drafts, pattern);
  for (const { policy } of read.flatMap(named)) policy.effect = "read";
  for (const { policy } of internal.flatMap(named)) policy.internal = true;
  return [...read, ...internal].filter((pattern) => named(pattern).length === 0);
}

function collection<Kind>(
  document: Document,
  path: string[],
  is: (node: unknown) => boolean,
  empty: object,
): Kind {
  if (!document.getIn(path)) document.setIn(path, document.createNode(empty));
  const node = document.getIn(path);
  if (!is(node))
    throw new StartupError(`The policy's ${path.join(".")} is not written out in its usual form.`);
  return node as Kind;
}

/** A tool that the policy has keeps its settings and its place among the agents, and takes the new definition. */
export function mergeDrafts(
  yaml: string,
  drafts: Draft[],
  agent: string,
): { yaml: string; changes: string[] } {
  const document: Document = parseDocument(yaml, {
    uniqueKeys: (a, b) => String(a) === String(b) && !isMergeKey(a) && !isMergeKey(b),
  });
  if (document.errors[0]) throw new StartupError(`The policy is not YAML: ${document.errors[0].message}`);
  if (!document.contents || document.toJS() === null) document.contents = document.createNode({});
  if (!isMap(document.contents)) throw new StartupError("The policy is not a YAML mapping.");
  const tools = collection<YAMLMap>(document, ["tools"], isMap, {});
  const isNewAgent = !collection<YAMLMap>(document, ["agents"], isMap, {}).has(agent);
  collection(document, ["agents", agent], isMap, {});
  const given = collection<YAMLSeq>(document, ["agents", agent, "tools"], isSeq, []);
  const changes: string[] = [];
  const declared = tools.toJS(document);
  for (const { name, policy, comments } of drafts) {
    // An entry of its own would take the tool away from the pattern's reviewers and settings.
    const pattern = declaredAs(declared, name);
    if (pattern && pattern !== name) {
      if (isNewAgent) given.add(document.createNode(name));
      changes.push(`Left ${name} to the pattern ${pattern}.`);
      continue;
    }
    const commentBefore = comments.map((line) => ` ${printable(line)}`).join("\n") || undefined;
    if (isNewAgent || !tools.has(name)) given.add(document.createNode(name));
    if (!tools.has(name)) {
      tools.flow = false;
      const key = Object.assign(document.createNode(name), { commentBefore });
      tools.add(document.createPair(key, parseDocument(toYaml(policy)).contents));
      changes.push(`Added ${name} as a ${policy.effect}.`);
      continue;
    }
    const own = collection<YAMLMap>(document, ["tools", name], isMap, {});
    if (!policy.definition) continue;
    // Only the operator's word puts these in a server's draft.
    for (const [field, value] of [
      ["effect", "read"],
      ["internal", true],
    ] as const) {
      if (policy[field] !== value || own.get(field) === value) continue;
      own.set(field, value);
      changes.push(`Set ${field} of ${name} to ${value}.`);
    }
    // An admin's own description stays.
    const takesText = !own.has("description") || own.has("described_by");
    if (takesText && own.get("description") !== policy.description) {
      for (const field of ["description", "described_by"] as const) {
        if (policy[field]) own.set(field, document.createNode(policy[field]));
        else own.delete(field);
      }
      changes.push(`Took the server's description of ${name}.`);
    }
    const isAccepted = own.get("definition") === policy.definition;
    if (policy.defined_as && !(isAccepted && own.has("defined_as"))) {
      own.set("defined_as", policy.defined_as);
      if (isAccepted) changes.push(`Kept the text of the definition of ${name}.`);
    }
    if (isAccepted) continue;
    own.set("definition", policy.definition);
    changes.push(
      `Accepted the present definition of ${name}. Its other settings stay; check its args.`,
      ...(policy.description?.split("\n") ?? []).map((line) => `> ${line}`),
      ...comments,
    );
  }
  return { yaml: printYaml(document), changes };
}
