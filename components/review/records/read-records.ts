// JSON and YAML as a tree that points into the text. Nothing is converted: repeated keys stay, and numbers keep their digits.
import { visit } from "jsonc-parser";
import { isMap, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
import type { Range } from "../split-highlights";

/** In characters. YAML is read about ten times as slowly as JSON. */
const LONGEST = { JSON: 2 * 1024 * 1024, YAML: 64 * 1024 };
const DEEPEST = 12;

/** A key or a value. Its range leaves out its quotes. */
export interface Leaf extends Range {
  kind: "leaf";
  text: string;
  quote?: '"' | "'";
  /** Set on a number, a boolean, a null, and an empty list or record. */
  isLiteral?: boolean;
}

export interface Field {
  key: Leaf;
  value: DataNode;
}

export type RecordNode = Range & { kind: "record"; fields: Field[] };
export type ListNode = Range & { kind: "list"; items: DataNode[] };
export type DataNode = Leaf | RecordNode | ListNode;

export interface Records {
  format: keyof typeof LONGEST;
  root: DataNode;
}

export function childrenOf(node: DataNode): DataNode[] {
  if (node.kind === "leaf") return [];
  return node.kind === "list" ? node.items : node.fields.flatMap(({ key, value }) => [key, value]);
}

/** In the order of the text. With `within`, only those that reach into it. */
export function leavesIn(node: DataNode, within?: Range): Leaf[] {
  if (within && (node.end <= within.start || node.start >= within.end)) return [];
  return node.kind === "leaf" ? [node] : childrenOf(node).flatMap((child) => leavesIn(child, within));
}

function refuse(): never {
  throw new SyntaxError("This text cannot be shown whole as records.");
}

function emptyAsLeaf(node: RecordNode | ListNode): DataNode {
  if ((node.kind === "list" ? node.items : node.fields).length > 0) return node;
  const { start, end } = node;
  return { kind: "leaf", start, end, text: node.kind === "list" ? "[]" : "{}", isLiteral: true };
}

function readJson(text: string): DataNode {
  const top: ListNode = { kind: "list", start: 0, end: text.length, items: [] };
  const open: { node: RecordNode | ListNode; key?: Leaf }[] = [{ node: top }];
  const inner = (): (typeof open)[number] => open.at(-1) ?? refuse();
  const add = (value: DataNode): void => {
    const { node, key } = inner();
    if (node.kind === "list") node.items.push(value);
    else node.fields.push({ key: key ?? refuse(), value });
  };
  const begin = (node: RecordNode | ListNode): void => {
    if (open.push({ node }) > DEEPEST + 1) refuse();
  };
  const close = (offset: number): void => {
    const { node } = open.pop() ?? refuse();
    node.end = offset + 1;
    add(emptyAsLeaf(node));
  };
  const leaf = (value: unknown, start: number, length: number): Leaf => {
    const end = start + length;
    return typeof value === "string"
      ? { kind: "leaf", start: start + 1, end: end - 1, text: value, quote: '"' }
      : { kind: "leaf", start, end, text: text.slice(start, end), isLiteral: true };
  };
  visit(
    text,
    {
      onObjectBegin: (start) => begin({ kind: "record", start, end: start, fields: [] }),
      onArrayBegin: (start) => begin({ kind: "list", start, end: start, items: [] }),
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty(name, start, length) {
        inner().key = leaf(name, start, length);
      },
      onLiteralValue: (value, start, length) => add(leaf(value, start, length)),
      onError: refuse,
    },
    { disallowComments: true },
  );
  return top.items[0] ?? refuse();
}

const QUOTES: Partial<Record<Scalar.Type, Leaf["quote"]>> = { QUOTE_DOUBLE: '"', QUOTE_SINGLE: "'" };
const BLOCK_HEADER = /^[|>][\d+-]* *\r?\n/;

function yamlLeaf(text: string, { type, source = "", value }: Scalar, { start, end }: Range): Leaf {
  const quote = type && QUOTES[type];
  if (quote) return { kind: "leaf", start: start + 1, end: end - 1, text: source, quote };
  if (type === "PLAIN")
    return { kind: "leaf", start, end, text: source, isLiteral: typeof value !== "string" };
  const [header] = BLOCK_HEADER.exec(text.slice(start, end)) ?? refuse();
  return { kind: "leaf", start: start + header.length, end, text: source };
}

/** An alias is refused, and so is never expanded. */
function yamlNode(text: string, node: unknown, depth: number): DataNode {
  if (!(isScalar(node) || isMap(node) || isSeq(node)) || !node.range) refuse();
  const range = { start: node.range[0], end: node.range[1] };
  if (isScalar(node)) return yamlLeaf(text, node, range);
  if (depth > DEEPEST) refuse();
  const read = (child: unknown): DataNode => yamlNode(text, child, depth + 1);
  if (isSeq(node)) return emptyAsLeaf({ kind: "list", ...range, items: node.items.map(read) });
  const fields = node.items.map((pair) => {
    const key = read(pair.key);
    return key.kind === "leaf" ? { key, value: read(pair.value) } : refuse();
  });
  return emptyAsLeaf({ kind: "record", ...range, fields });
}

const CODE_NAME = /^(?:[a-z_$@][\w.$/-]*|[A-Z][a-z\d]+[A-Z_]\w*)$/;

function keysIn(node: DataNode): Leaf[] {
  const own = node.kind === "record" ? node.fields.map(({ key }) => key) : [];
  return own.concat(childrenOf(node).flatMap(keysIn));
}

/** A mail's headers, "Note: call back" and a Markdown list are valid YAML too. A program's keys look different. */
function isData(text: string, root: DataNode): boolean {
  const keys = keysIn(root);
  if (text[root.start] === "{" && keys.every(({ quote }) => quote)) return true;
  const named = keys.filter(({ text, quote }) => quote || CODE_NAME.test(text)).length;
  return named >= 2 && named >= keys.length / 2;
}

/** Whether only punctuation lies outside the leaves: no comment, tag, anchor or second document. */
function showsAll(text: string, root: DataNode): boolean {
  let [rest, read] = ["", 0];
  for (const { start, end, text: shown, isLiteral } of leavesIn(root)) {
    if (isLiteral && /^[[{]/.test(shown)) continue;
    rest += text.slice(read, start);
    read = end;
  }
  return /^[ \t\r\n:,'"[\]{}-]*$/.test(
    (rest + text.slice(read)).replace(/[|>][\d+-]{0,2}/g, "").replace(/^\ufeff/, ""),
  );
}

function readYaml(text: string): DataNode {
  const { contents, errors } = parseDocument(text, { uniqueKeys: false, prettyErrors: false });
  const root = errors.length === 0 ? yamlNode(text, contents, 1) : refuse();
  return isData(text, root) && showsAll(text, root) ? root : refuse();
}

const READERS = [
  { format: "JSON", opening: /^\s*[[{]/, read: (text: string) => readJson(text.replace(/^\ufeff/, " ")) },
  { format: "YAML", opening: /^\s*(?:[[{-]|[^\n]{1,80}:\s)/, read: readYaml },
] as const;

/** Nothing for prose, and for data that is too large, too deep, or has text that records would leave out. */
export function readRecords(text: string): Records | undefined {
  for (const { format, opening, read } of READERS) {
    if (text.length > LONGEST[format] || !opening.test(text.slice(0, 200))) continue;
    try {
      const root = read(text);
      return root.kind === "leaf" ? undefined : { format, root };
    } catch {
      // It is not in this format.
    }
  }
  return undefined;
}
