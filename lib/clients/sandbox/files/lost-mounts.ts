// Linux lifts a mount when its path is replaced from outside, as editors and git do when they save a file.
import { lstatSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { entriesOf, isWithin } from "@/lib/clients/hook/paths";
import { realPath } from "@/lib/clients/hook/real-path";
import type { Paths } from "./boundary";

const CHECK_MS = 200;

/**
 * A store such as `~/.git-credentials` is replaced whenever it is used. So its whole folder is hidden, and the
 * folder's other entries are shown again.
 */
export function hideByFolder({ unreadable, writable }: Paths): { hidden: string[]; shown: string[] } {
  const home = realPath(homedir());
  const hidden = new Set(unreadable.map((file) => realPath(file)));
  const folders = new Set(
    [...hidden]
      .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
      .map((file) => path.dirname(file))
      .filter((folder) => isWithin(folder, home) && !writable.some((root) => isWithin(folder, root)))
      .filter((folder) => ![...hidden].some((other) => isWithin(folder, other))),
  );
  for (const folder of folders) hidden.add(folder);
  const roots = writable.map((root) => realPath(root));
  // A folder is shown read-only, which would cover a writable one below it. So its entries are shown in its place.
  const shownIn = (folder: string): string[] =>
    entriesOf(folder).flatMap(({ name }) => {
      const file = path.join(folder, name);
      if (hidden.has(file)) return [];
      return !roots.includes(file) && roots.some((root) => isWithin(root, file)) ? shownIn(file) : file;
    });
  return { hidden: [...hidden], shown: [...folders].flatMap(shownIn) };
}

function identityOf(file: string): string | undefined {
  try {
    const { ino, birthtimeMs } = lstatSync(file);
    return `${ino} ${birthtimeMs}`;
  } catch {
    return undefined;
  }
}

/** `lost` is aborted once one of these paths in a writable folder has been replaced or removed. */
export function watchMounts(mounted: string[]): { lost: AbortSignal } & Disposable {
  const real = [...new Set(mounted.map((file) => realPath(file)))];
  const known = real
    .filter((file) => !real.some((other) => other !== file && isWithin(file, other)))
    .map((file) => ({ file, identity: identityOf(file) }));
  const lost = new AbortController();
  const timer = setInterval(() => {
    const changed = known.find(({ file, identity }) => identity && identityOf(file) !== identity);
    if (changed) lost.abort(changed.file);
  }, CHECK_MS);
  return { lost: lost.signal, [Symbol.dispose]: () => clearInterval(timer) };
}
