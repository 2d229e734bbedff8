import { type Document, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { isMergeKey, printYaml, toYaml } from "@/lib/core/json/to-yaml";
import { isJsonObject } from "@/lib/core/schema/common";
import type { Policy } from "@/lib/core/schema/policy";

/** What makes an item of a list the same one after an edit. */
function identity(item: unknown): string {
  return JSON.stringify(isJsonObject(item) ? (item.id ?? item.match ?? item.path ?? item) : item);
}

function patched(document: Document, node: unknown, value: unknown): unknown {
  if (isMap(node) && isJsonObject(value)) {
    if (node.items.length === 0) node.flow = false;
    node.items = node.items.filter(({ key }) => !isMergeKey(key) && Object.hasOwn(value, String(key)));
    const pairs = new Map(node.items.map((pair) => [String(pair.key), pair]));
    for (const [key, member] of Object.entries(value)) {
      const pair = pairs.get(key);
      if (pair) pair.value = patched(document, pair.value, member);
      else node.items.push(document.createPair(key, member));
    }
    return node;
  }
  if (isSeq(node) && Array.isArray(value) && node.items.length > 0) {
    const items = new Map(node.items.map((item) => [identity(isNode(item) ? item.toJSON() : item), item]));
    node.items = value.map((member) => {
      const item = items.get(identity(member));
      items.delete(identity(member));
      return patched(document, item, member);
    });
    return node;
  }
  if (isScalar(node) && node.value === value) return node;
  const fresh = document.createNode(value, { flow: isJsonObject(value) && "kind" in value });
  if (!isNode(node)) return fresh;
  return Object.assign(fresh, { comment: node.comment, commentBefore: node.commentBefore });
}

/** The policy as YAML, with the comments and layout of `text` wherever their subject is still there. Aliases are spelt out. */
export function rewrite(text: string, policy: Policy): string {
  const document: Document = parseDocument(text, { logLevel: "silent" });
  if (document.errors.length > 0 || !isMap(document.contents)) return toYaml(policy);
  patched(document, document.contents, policy);
  return printYaml(document).replaceAll("\n", text.includes("\r\n") ? "\r\n" : "\n");
}
