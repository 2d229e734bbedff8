import { parse } from "yaml";
import { AppError } from "@/lib/errors";

export function parseYaml(text: string): unknown {
  try {
    return parse(text, { merge: true, logLevel: "error" });
  } catch (error) {
    throw new AppError("malformed", `Not valid YAML: ${(error as Error).message.split(":\n")[0]}`);
  }
}
