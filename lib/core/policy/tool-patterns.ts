// Wherever tools are named, `*` stands for any text, also none. It has no escape, and no other character is special.

export function isPattern(name: string): boolean {
  return name.includes("*");
}

/** Takes each piece at its first place, which leaves the most room for the rest, and so never goes back. */
function fits(pieces: string[], tool: string): boolean {
  const [first = "", last = ""] = [pieces[0], pieces.at(-1)];
  if (!tool.startsWith(first) || !tool.endsWith(last)) return false;
  let end = first.length;
  for (let index = 1; index < pieces.length - 1; index++) {
    const piece = pieces[index] as string;
    const start = tool.indexOf(piece, end);
    if (start < 0) return false;
    end = start + piece.length;
  }
  return end <= tool.length - last.length;
}

/** Whether a name or pattern covers this tool. If `tool` is a pattern too: whether it covers all that one does. */
export function matchesTool(name: string, tool: string): boolean {
  return isPattern(name) ? fits(name.split("*"), tool) : name === tool;
}

/** Whether any of these names and patterns covers the tool. To ask a long list often, make it a `ToolSet`. */
export function namesTool(names: readonly string[], tool: string): boolean {
  return names.some((name) => matchesTool(name, tool));
}

/** Whether two patterns agree from one end up to the first `*` in either. */
function agreeFrom(start: 0 | -1, one: string, other: string): boolean {
  for (let index: number = start; one.at(index) !== "*" && other.at(index) !== "*"; index += start || 1) {
    if (one.at(index) !== other.at(index)) return false;
  }
  return true;
}

/** Whether some tool could be covered by both. */
export function overlaps(one: string, other: string): boolean {
  if (!isPattern(one) || !isPattern(other)) return matchesTool(one, other) || matchesTool(other, one);
  return agreeFrom(0, one, other) && agreeFrom(-1, one, other);
}

/** Sorts the pattern that wins first: the longer, then the one whose first `*` comes later, then by character. */
export function byPrecedence(one: string, other: string): number {
  return other.length - one.length || other.indexOf("*") - one.indexOf("*") || (one < other ? -1 : 1);
}

/** Names and patterns, prepared for look-up. It iterates over them as they were written. */
export class ToolSet implements Iterable<string> {
  /** The one that wins comes first. */
  readonly patterns: readonly string[];
  private readonly names: ReadonlySet<string>;
  private readonly pieces: string[][];

  constructor(names: Iterable<string>) {
    this.names = new Set(names);
    this.patterns = [...this.names].filter(isPattern).sort(byPrecedence);
    this.pieces = this.patterns.map((pattern) => pattern.split("*"));
  }

  /** The entry that governs a tool: its exact name, or else the longest pattern that matches. */
  find(tool: string): string | undefined {
    if (this.names.has(tool)) return tool;
    return this.patterns.find((_, index) => fits(this.pieces[index] as string[], tool));
  }

  has(tool: string): boolean {
    return this.find(tool) !== undefined;
  }

  [Symbol.iterator](): Iterator<string> {
    return this.names.values();
  }
}

/** The entries of each list that the other covers whole, so never a tool that either lacks. */
export function narrowTools(offered: Iterable<string>, wanted: Iterable<string> | undefined): string[] {
  if (!wanted) return [...offered];
  const [offers, wants] = [new ToolSet(offered), new ToolSet(wanted)];
  const kept = new ToolSet([...offers].filter((name) => wants.has(name)));
  return [...kept, ...[...wants].filter((name) => offers.has(name) && !kept.has(name))];
}

/** The key of a policy's `tools` that governs this tool, if any does. */
export function declaredAs(tools: Record<string, unknown>, tool: string): string | undefined {
  if (Object.hasOwn(tools, tool)) return tool;
  return Object.keys(tools)
    .filter((name) => matchesTool(name, tool))
    .sort(byPrecedence)[0];
}

/** Whether this is the exact name of a tool that nothing in a policy's `tools` governs. */
export function isUndeclared(tools: Record<string, unknown>, name: string): boolean {
  return !isPattern(name) && declaredAs(tools, name) === undefined;
}

/** The keys of a policy's `tools` that govern any tool which this name or pattern covers. */
export function declaredUnder(tools: Record<string, unknown>, name: string): string[] {
  if (isPattern(name)) return Object.keys(tools).filter((key) => overlaps(key, name));
  const key = declaredAs(tools, name);
  return key === undefined ? [] : [key];
}

/** The entries of a policy's `tools` that govern what these names and patterns cover. Without `names`, all. */
export function toolsNamed<Tool>(
  { tools }: { tools: Record<string, Tool> },
  names: string[] | undefined,
): [string, Tool][] {
  const keys = names ? new Set(names.flatMap((name) => declaredUnder(tools, name))) : Object.keys(tools);
  return [...keys].map((key) => [key, tools[key] as Tool]);
}
