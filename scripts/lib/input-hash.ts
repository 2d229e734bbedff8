import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";

const NOT_AN_INPUT = /\.test\.tsx?$|\.md$|^\./;

/** A hash of the names and content of these files and folders, leaving out tests, docs and hidden files. */
export function hashInputs(root: string, inputs: string[]): string {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap((input) => listFiles(root, input))) {
    const content = readFileSync(path.join(root, file));
    hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

function listFiles(root: string, input: string): string[] {
  const target = path.join(root, input);
  if (path.basename(input) === "node_modules" || !existsSync(target)) return [];
  if (!statSync(target).isDirectory()) return NOT_AN_INPUT.test(path.basename(input)) ? [] : [input];
  return readdirSync(target)
    .sort()
    .flatMap((name) => listFiles(root, path.join(input, name)));
}
