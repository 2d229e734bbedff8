import { CountersignError } from "./errors.js";
import { jsonCopy } from "./json-copy.js";
import { messageOf } from "./result-text.js";
import type { JsonObject, Redeem } from "./wire.js";

/** What the host reads from its own records for a call's arguments. If either throws, the tool does not run. */
export interface Loaders<Args = JsonObject> {
  /** The state that the call depends on. It is loaded to submit and again to redeem, and must be the same. */
  facts?(args: Args): object | PromiseLike<object>;
  /** For a tool with a resource rule: the record that the approved arguments name, or nothing if there is none. */
  resource?(args: Args): object | null | undefined | PromiseLike<object | null | undefined>;
}

async function load(name: keyof Loaders, loaders: Loaders<never>, args: JsonObject): Promise<unknown> {
  try {
    return await loaders[name]?.(structuredClone(args) as never);
  } catch (cause) {
    const message = `The ${name} for this call could not be loaded: ${messageOf(cause)}`;
    throw new CountersignError("load_failed", message, { cause });
  }
}

export async function loadFacts(loaders: Loaders<never>, args: JsonObject): Promise<JsonObject | undefined> {
  if (!loaders.facts) return undefined;
  const facts = jsonCopy((await load("facts", loaders, args)) ?? null, "facts");
  // A call without facts is not checked again, so a forgotten `return` must not pass for one.
  if (typeof facts === "object" && facts !== null && !Array.isArray(facts)) return facts;
  throw new CountersignError(
    "bad_facts",
    "The `facts` function must return an object. For a missing record, return one such as { order: null }.",
  );
}

/** What the loaders find now. `resource` is left out if it has no loader. */
export async function currentState(
  loaders: Loaders<never>,
  args: JsonObject,
): Promise<Pick<Redeem, "facts" | "resource">> {
  const [facts, resource] = await Promise.all([loadFacts(loaders, args), load("resource", loaders, args)]);
  return { facts, ...(loaders.resource && { resource: resource as Redeem["resource"] }) };
}
