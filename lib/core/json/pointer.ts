import type { Json } from "@/lib/core/schema/common";

/** A value and the JSON Pointer that leads to it. */
export interface Located {
  path: string;
  value: Json;
}

export function childPath(path: string, key: string | number): string {
  if (typeof key === "number" || !/[~/]/.test(key)) return `${path}/${key}`;
  return `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** The unescaped keys of a pointer or pattern. */
export function keysOf(pointer: string): string[] {
  const keys = pointer.split("/").slice(1);
  return pointer.includes("~") ? keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~")) : keys;
}

/** The items of an array or the own members of an object; nothing for any other value. */
export function membersOf(value: Json): [key: string, value: Json][] {
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

/** The values that a pattern names. `*` is any index or key. */
export function valuesAt(args: Json, pattern: string): Located[] {
  let found: Located[] = [{ path: "", value: args }];
  for (const wanted of keysOf(pattern)) {
    found = found.flatMap((parent) =>
      membersOf(parent.value)
        .filter(([key]) => wanted === "*" || key === wanted)
        .map(([key, value]) => ({ path: childPath(parent.path, key), value })),
    );
  }
  return found;
}

/** Whether `path` is a value that the pattern names, or lies inside one. */
export function isUnder(path: string, pattern: string): boolean {
  const keys = keysOf(path);
  const wanted = keysOf(pattern);
  return wanted.length <= keys.length && wanted.every((key, index) => key === "*" || key === keys[index]);
}
