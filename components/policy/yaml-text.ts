import { isNode, LineCounter, parseDocument } from "yaml";
import { parseYaml } from "@/lib/json/parse-yaml";

/** Reads YAML or JSON just as the server would. */
export function readYaml(text: string): { document?: unknown; error?: string } {
  try {
    return { document: parseYaml(text) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

export interface Place {
  offset: number;
  line: number;
}

/** Where a JSON Pointer leads in the text or, if its end is missing, the nearest parent. */
export function placesIn(text: string): (pointer: string) => Place {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, logLevel: "silent" });
  const offsetOf = (keys: string[]): number => {
    const node = document.getIn(keys, true);
    if (isNode(node)) return node.range?.[0] ?? 0;
    return keys.length > 0 ? offsetOf(keys.slice(0, -1)) : 0;
  };
  return (pointer) => {
    const keys = pointer
      .split("/")
      .slice(1)
      .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const offset = document.errors[0]?.pos[0] ?? offsetOf(keys);
    return { offset, line: lineCounter.linePos(offset).line };
  };
}
