import type { Definition, Nodes, Root, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";
import { CountersignError } from "./errors.js";

export interface MarkdownOptions {
  /** Hosts that links and images may lead to: `example.com`, `example.com:8443` or `*.example.com`. None by default. */
  hosts?: readonly string[];
}

/** The address as every parser reads it, if it is allowed. */
type Allow = (url: string) => string | undefined;

interface Cleaning {
  allow: Allow;
  definitions: Map<string, Definition>;
}

const MAX_LENGTH = 100_000;
/** The parser's time grows with the square of these, and a few thousand nested ones overflow the stack. */
const MAX_MARKS = 5000;
const MAX_NESTING = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){32}|^[ \t]{256}/m;
/** A word that some renderer would turn into a link by itself. */
const LINKABLE = /\/\/|www\.|.@.|[^.][.。][\p{L}\p{M}]{2}|\d\.\d+\.\d+\.\d|(?:mailto|xmpp):/iu;
const GFM = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };

function hostOf(entry: string): string {
  const text = entry.trim().replace(/^https?:\/\/|\/$/gi, "");
  const [, wildcard = "", host] = /^(\*\.)?([^\s/\\@?#*,]+)$/.exec(text) ?? [];
  if (host && URL.canParse(`https://${host}`)) return wildcard + new URL(`https://${host}`).host;
  throw new CountersignError("bad_setting", `"${entry}" is not a host such as example.com or *.example.com.`);
}

function allowing(entries: readonly string[]): Allow {
  const hosts = entries.filter((entry) => entry.trim()).map(hostOf);
  return (address) => {
    if (/^#[\w-]*$/.test(address)) return address;
    const absolute = address.replace(/^\/\//, "https://");
    if (!/^https?:\/\//i.test(absolute) || !URL.canParse(absolute)) return undefined;
    const { host, href, username, password } = new URL(absolute);
    const isListed = hosts.some((listed) =>
      listed.startsWith("*.") ? host.endsWith(listed.slice(1)) : host === listed,
    );
    return isListed && !username && !password && /^[\w.:[\]-]+$/.test(host) ? href : undefined;
  };
}

function walk(node: Nodes, visit: (node: Nodes) => void): void {
  visit(node);
  if ("children" in node) for (const child of node.children) walk(child, visit);
}

function text(value: string): RootContent {
  return { type: "text", value };
}

/** Neighbours are joined: two pieces of text can spell one address, and two code spans would run together. */
function joined(nodes: RootContent[]): RootContent[] {
  const result: RootContent[] = [];
  for (const node of nodes) {
    const last = result.at(-1);
    const isPlain = node.type === "text" || node.type === "inlineCode";
    if (isPlain && last?.type === node.type) last.value += node.value;
    else if (!isPlain || node.value) result.push(node);
  }
  return result;
}

/** Escaping does not stop every renderer from linking an address, but a code span does. */
function unlinked(node: RootContent): RootContent[] {
  if (node.type !== "text") return [node];
  return node.value.split(/([ \t\r\n]+)/).map((value) => ({
    type: LINKABLE.test(value) ? "inlineCode" : "text",
    value,
  }));
}

function cleanChildren(parent: Extract<Nodes, { children: unknown }>, cleaning: Cleaning): RootContent[] {
  const holdsBlocks = ["root", "blockquote", "listItem", "footnoteDefinition"].includes(parent.type);
  return parent.children.flatMap((child) =>
    child.type === "html" && holdsBlocks
      ? { type: "code", lang: "html", value: child.value }
      : clean(child, cleaning),
  );
}

function clean(node: RootContent, cleaning: Cleaning): RootContent[] {
  switch (node.type) {
    case "definition":
      return [];
    case "html":
      return [{ type: "inlineCode", value: node.value.replace(/\s+/g, " ") }];
    // A renderer without footnotes would read them as links.
    case "footnoteReference":
      return [text(`[${node.label}]`)];
    case "footnoteDefinition": {
      const label = { type: "paragraph", children: [text(`[${node.label}]`)] };
      return clean({ type: "blockquote", children: [label, ...node.children] } as RootContent, cleaning);
    }
    case "link":
    case "linkReference":
    case "image":
    case "imageReference": {
      const { url = "", title } = "url" in node ? node : (cleaning.definitions.get(node.identifier) ?? {});
      const allowed = cleaning.allow(url);
      if (!("children" in node)) {
        const isShown = allowed && !allowed.startsWith("#");
        return [isShown ? { type: "image", url: allowed, title, alt: node.alt } : text(node.alt ?? "")];
      }
      const children = joined(cleanChildren(node, cleaning));
      return allowed ? [{ type: "link", url: allowed, title, children } as RootContent] : children;
    }
    default:
      return ["children" in node ? ({ ...node, children: settled(node, cleaning) } as RootContent) : node];
  }
}

function settled(parent: Extract<Nodes, { children: unknown }>, cleaning: Cleaning): RootContent[] {
  return joined(joined(cleanChildren(parent, cleaning)).flatMap(unlinked));
}

function isSafe(tree: Root, allow: Allow): boolean {
  let safe = true;
  walk(tree, (node) => {
    if (node.type === "html" || ("url" in node && allow(node.url) !== node.url)) safe = false;
  });
  return safe;
}

function rewrite(markdown: string, allow: Allow): string | undefined {
  const marks = markdown.match(/[*_~[\]<`|&\r\n]/g)?.length ?? 0;
  if (markdown.length > MAX_LENGTH || marks > MAX_MARKS || MAX_NESTING.test(markdown)) return undefined;
  const tree = fromMarkdown(markdown, GFM);
  const definitions = new Map<string, Definition>();
  walk(tree, (node) => {
    if (node.type === "definition" && !definitions.has(node.identifier))
      definitions.set(node.identifier, node);
  });
  const output = toMarkdown(
    { type: "root", children: settled(tree, { allow, definitions }) },
    { extensions: [gfmToMarkdown({ tablePipeAlign: false })], resourceLink: true, bullet: "-" },
  );
  // Writing Markdown and reading it are not exact inverses, so the output itself is checked, in both dialects.
  return isSafe(fromMarkdown(output, GFM), allow) && isSafe(fromMarkdown(output), allow) ? output : undefined;
}

/**
 * A model's reply as Markdown with no raw HTML, and no link or image that leads to a host which is not listed.
 * A reply that is too large or too tangled to rewrite comes back whole, as one code block.
 */
export function safeMarkdown(markdown: string, { hosts = [] }: MarkdownOptions = {}): string {
  const allow = allowing(hosts);
  let output: string | undefined;
  try {
    output = rewrite(markdown, allow);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return output ?? toMarkdown({ type: "code", value: markdown });
}
