import { type Document, isMap, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { isMergeKey, printYaml, toYaml } from "@/lib/core/json/to-yaml";
import { draftTool } from "@/lib/core/policy/draft-tool";
import { declaredAs, matchesTool } from "@/lib/core/policy/tool-patterns";
import type { JsonObject } from "@/lib/core/schema/common";
import type { ToolPolicy } from "@/lib/core/schema/policy";
import { StartupError } from "@/lib/shared/startup-error";
import { printable } from "@/lib/shared/terminal";
import { importSchema, sampleArgs } from "./import-schema";
import { type Offer, READS, type Upstream } from "./upstream";

export interface Draft {
  name: string;
  policy: ToolPolicy;
  comments: string[];
}

/** Names of tools, in which `*` stands for any text. */
export interface OperatorsWord {
  read?: string[];
  internal?: string[];
}

function draftOffer(name: string, { tool, digest }: Offer): Draft {
  const schema = tool.inputSchema as JsonObject;
  const { effect, destinations } = draftTool(tool.name, [sampleArgs(schema, tool.name)]);
  const args = importSchema(schema);
  const hints = tool.annotations ?? {};
  // A comment, since the policy's `description` is shown to reviewers as the admin's own words.
  const comments = (tool.description ?? "").split("\n").flatMap((line) => (line.trim() ? [`> ${line}`] : []));
  if (hints.readOnlyHint) comments.push("The server says that this only reads, which nothing has checked.");
  if (!args) comments.push("The server's schema cannot be checked here, so any arguments pass.");
  const policy = { effect: hints.openWorldHint ? "send" : effect, args, destinations, definition: digest };
  return { name, policy, comments } as Draft;
}

export async function draftServer(upstream: Upstream): Promise<Draft[]> {
  const drafts = [...(await upstream.offers())].map(([name, offer]) => draftOffer(name, offer));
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
  return drafts;
}

export function applyOperatorsWord(drafts: Draft[], { read = [], internal = [] }: OperatorsWord): void {
  const named = (pattern: string): Draft[] => {
    const found = drafts.filter(({ name }) => matchesTool(pattern, name));
    if (found.length > 0) return found;
    const names = printable(drafts.map(({ name }) => name).join(", "));
    throw new StartupError(`No tool is named ${pattern}. The tools are ${names}.`);
  };
  for (const { policy } of read.flatMap(named)) policy.effect = "read";
  for (const { policy } of internal.flatMap(named)) policy.internal = true;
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
    if (own.get("definition") === policy.definition) continue;
    own.set("definition", policy.definition);
    changes.push(
      `Accepted the present definition of ${name}. Its other settings stay; check its args.`,
      ...comments,
    );
  }
  return { yaml: printYaml(document), changes };
}
