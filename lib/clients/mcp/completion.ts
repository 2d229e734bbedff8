import type { CompleteRequestParams, CompleteResult } from "@modelcontextprotocol/server";

type Complete = (params: CompleteRequestParams) => Promise<CompleteResult>;

/**
 * All that a server offers for an argument, asked so that it learns nothing that was typed. The value is left
 * empty, and another argument's value is named only if the server offered it. `names` are the declared arguments.
 */
export async function askBlindly(
  { ref, argument, context }: CompleteRequestParams,
  names: string[],
  complete: Complete,
): Promise<CompleteResult> {
  const chosen: Record<string, string> = {};
  const offered = (name: string): Promise<CompleteResult> =>
    complete({ ref, argument: { name, value: "" }, context: { arguments: { ...chosen } } });
  for (const name of names) {
    const value = context?.arguments?.[name];
    if (!value || name === argument.name) continue;
    if ((await offered(name)).completion.values.includes(value)) chosen[name] = value;
  }
  return offered(argument.name);
}

/** Those of the values that begin with what was typed. */
export function narrowed(result: CompleteResult, typed: string): CompleteResult {
  if (!typed) return result;
  const { values: all, total, hasMore } = result.completion;
  const values = all.filter((value) => value.toLowerCase().startsWith(typed.toLowerCase()));
  return {
    ...result,
    completion: { values, hasMore, total: total === undefined || hasMore ? undefined : values.length },
  };
}
