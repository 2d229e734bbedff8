import { CallStatus, CallsQuery } from "@/lib/core/schema/call";

export type SearchParams = Record<string, string | string[] | undefined>;

const NAMES = [
  "q",
  "status",
  "risk",
  "agent",
  "tool",
  "pattern",
  "session_id",
  "decision",
  "would",
  "only",
  "approved_by",
  "from",
  "to",
  "sort",
] as const;

/** Named and spelt as in `GET /calls`, which is also how they stand in the page's address. */
export type Filters = Partial<Record<(typeof NAMES)[number], string>> & {
  /** The inbox's own: all waiting calls, and not only those that need the viewer. */
  show?: string;
};

/** Leaves out whatever the API would refuse. For the server only: zod's probe for `eval` breaks the page's CSP. */
function readFilters(params: SearchParams): Filters {
  const filters: Filters = {};
  for (const name of NAMES) {
    const text = [params[name]].flat()[0]?.trim();
    if (!text) continue;
    const keepsCase = ["q", "agent", "tool", "pattern", "from", "to"].includes(name);
    const { data } = CallsQuery.shape[name].safeParse(keepsCase ? text : text.toLowerCase());
    if (data) filters[name] = String(data);
  }
  return filters;
}

export function inboxFilters(params: SearchParams): Filters {
  const { sort, ...narrowed } = readFilters({ ...params, status: undefined });
  const filters = params.show === "all" ? { ...narrowed, show: "all" } : narrowed;
  return sort && sort !== "newest" ? { ...filters, sort } : filters;
}

export function historyFilters(params: SearchParams): Filters {
  const { status, sort, ...filters } = readFilters(params);
  const asked = status?.split(",") ?? [];
  const known = CallStatus.options.filter((one) => asked.includes(one));
  return { ...filters, ...(known.length > 0 && { status: known.join() }), ...(sort === "risk" && { sort }) };
}
