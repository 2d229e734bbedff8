import { parseYaml } from "@/lib/core/json/parse-yaml";

/** Reads YAML or JSON just as the server would. */
export function readYaml(text: string): { document?: unknown; error?: string } {
  try {
    return { document: parseYaml(text) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}
