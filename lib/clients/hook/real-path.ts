import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const MOST_LINKS = 40;
/** Longer than any system opens. */
const LONGEST_PATH = 32_768;

export function expandHome(name: string): string {
  return name.replace(/^~([\w.-]*)(?=$|[\\/])/, (_, user: string) =>
    user ? path.join(path.dirname(homedir()), user) : homedir(),
  );
}

function kindOf(file: string): "link" | "plain" | "absent" {
  try {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return "absent";
    return stats.isSymbolicLink() ? "link" : "plain";
  } catch {
    // Out of this user's reach, and so of the tool's.
    return "absent";
  }
}

/** As `realpath`, but also for a file that a write would create, even behind a dangling link. */
export function realPath(absolute: string, linksLeft = MOST_LINKS): string {
  const { root } = path.parse(absolute);
  const names = absolute.slice(root.length).split(path.sep === "/" ? "/" : /[\\/]/);
  let reached = root;
  // Folders that a write would create first. A `..` can lead out of them again, and on through a link.
  const absent: string[] = [];
  for (const [index, name] of names.entries()) {
    if (absent.length > 0) {
      if (name === "..") absent.pop();
      else if (name !== "" && name !== ".") absent.push(name);
      continue;
    }
    const next = path.join(reached, name);
    const kind = kindOf(next);
    if (kind === "plain") reached = next;
    if (kind === "absent") absent.push(name);
    if (kind !== "link") continue;
    const rest = names.slice(index + 1).join(path.sep);
    if (linksLeft === 0) throw new Error("A path in the tool's input has too many symbolic links.");
    return realPath(`${under(reached, readlinkSync(next))}${path.sep}${rest}`, linksLeft - 1);
  }
  return path.join(realpathSync.native(reached), absent.join(path.sep));
}

/** Joins without tidying: `link/..` is the parent of the link's target. */
export function under(folder: string, name: string): string {
  return path.isAbsolute(name) ? name : `${folder}${path.sep}${name}`;
}

/** Every file that a name may mean, since one program tidies a path before it opens it and another does not. */
export function readingsOf(name: string, cwd: string): { written: string; real: string }[] {
  const names = new Set([expandHome(name.trim()), expandHome(name)]);
  return [...names].flatMap((spelling) => {
    const joined = under(cwd, spelling);
    const written = path.resolve(joined);
    if (written.length > LONGEST_PATH) return [{ written, real: written }];
    const mayDiffer = joined.includes("..") && joined.length <= LONGEST_PATH;
    return (mayDiffer ? [written, joined] : [written]).map((file) => ({ written, real: realPath(file) }));
  });
}
