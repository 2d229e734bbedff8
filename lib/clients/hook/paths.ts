import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";

const LARGEST_TEXT = 8 * 1024 * 1024;

export function isWithin(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);
}

export function namesUnder(folder: string, names: string): string[] {
  return names.split(/\s+/).flatMap((name) => (name ? path.join(folder, name) : []));
}

/** Empty unless it is a plain file of a sane size: an earlier run may have left a pipe or a device in its place. */
export function textOf(file: string): string {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    return found?.isFile() && found.size <= LARGEST_TEXT ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

/** Empty if the folder cannot be listed. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
