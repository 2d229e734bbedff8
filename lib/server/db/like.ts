/** Text that LIKE takes as it is. */
export function escapeLike(text: string): string {
  return text.replace(/[\\%_]/g, "\\$&");
}

/** The LIKE pattern that matches the same tools as this name or pattern. */
export function likeTool(name: string): string {
  return escapeLike(name).replaceAll("*", "%");
}
