// Allowlists as the Squid proxy keeps them: `acl` lines of its configuration, or a file of domains.
import type { ListRow } from "./columns";

const ACL = /^\s*acl\s+\S+\s+(?:dstdomain|dstdom_regex|url_regex|ssl::server_name)\s/i;
const DOMAINS = /^(?:dstdomain|ssl::server_name)$/i;
/** These name destinations too, in ways that an entry cannot. */
const OTHER_DESTINATIONS = /^(?:dst|\S+_regex)$/i;
const SOUNDS_BLOCKED = /block|den[yi]|black|banned|forbid|^bad/i;

export const DOTTED_DOMAIN = /^\.[\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)*\.?$/u;

interface Directive {
  line: number;
  words: string[];
  comment?: string;
}

/** A backslash at the end of a line continues it. */
function directivesOf(lines: string[]): Directive[] {
  const directives: Directive[] = [];
  let open: Directive | undefined;
  for (const [index, text] of lines.entries()) {
    const [content = "", ...comment] = text.split("#");
    const words = content.match(/[^\s\\,;]+/g) ?? [];
    if (words.length === 0) continue;
    if (open) open.words.push(...words);
    else directives.push({ line: index + 1, words, comment: comment.join("#").trim() || undefined });
    open = content.trimEnd().endsWith("\\") ? directives.at(-1) : undefined;
  }
  return directives;
}

/** An `acl` line only names domains. Whether they are allowed or blocked is up to `http_access`. */
function allowedBy(directives: Directive[]): (name: string) => boolean {
  const rules = directives.filter(({ words }) => words[0]?.toLowerCase() === "http_access");
  if (rules.length === 0) return (name) => !SOUNDS_BLOCKED.test(name);
  const allowed = new Map<string, boolean>();
  for (const { words } of rules) {
    for (const word of words.slice(2)) {
      const name = word.replace(/^!/, "");
      const allows = (words[1]?.toLowerCase() === "allow") === (name === word);
      allowed.set(name, allows && (allowed.get(name) ?? true));
    }
  }
  return (name) => allowed.get(name) === true;
}

/** The rows of a Squid configuration; undefined for any other text. */
export function squidRows(lines: string[]): { rows: ListRow[]; ignored: string[] } | undefined {
  if (!lines.some((line) => ACL.test(line))) return undefined;
  const directives = directivesOf(lines);
  const isAllowed = allowedBy(directives);
  let skips = false;
  const rows = directives.flatMap(({ line, words, comment }): ListRow[] => {
    const [keyword = "", name = "", type = "", ...values] = words;
    const row = (match: string, problem?: string): ListRow => ({
      line,
      fields: { kind: "url", match, note: comment },
      problem,
    });
    const isAcl = keyword.toLowerCase() === "acl";
    if (!isAcl && words.every((word) => word.includes("."))) return words.map((word) => row(word));
    if (isAcl && OTHER_DESTINATIONS.test(type))
      return [row(values.join(" "), `Only dstdomain lines are read, not ${type}. Add these by hand.`)];
    if (!isAcl || !DOMAINS.test(type)) {
      skips ||= keyword.toLowerCase() !== "http_access";
      return [];
    }
    return values
      .filter((value) => !value.startsWith("-"))
      .map((value) => {
        if (!isAllowed(name)) return row(value, `The file does not seem to allow the list “${name}”.`);
        return row(value, /^["']/.test(value) ? "This names another file. Import that file." : undefined);
      });
  });
  return { rows, ignored: skips ? ["the lines that name no domains"] : [] };
}

/** The lines of a file of domains with Squid's comments made plain; undefined for any other list. */
export function domainLines(lines: string[]): string[] | undefined {
  const contents = lines.map((line) => line.split("#", 1)[0]?.trim() ?? "");
  const isDotted = (content: string): boolean => DOTTED_DOMAIN.test(content.split(/[\s,;]/, 1)[0] ?? "");
  if (!contents.some(isDotted) || contents.some((content) => content.includes("@"))) return undefined;
  return lines.map((line, index) => {
    const content = contents[index] ?? "";
    const words = content.split(/\s+/);
    const comment = line.includes("#") ? line.slice(line.indexOf("#") + 1).trim() : "";
    const cells = words.every((word) => /\.[^,;]+$/.test(word)) ? words.join("\t") : content;
    return content && comment ? `${cells} # ${comment}` : cells;
  });
}
