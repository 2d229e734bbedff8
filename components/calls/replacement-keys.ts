/** For an argument such as `old_string` or `oldText`, the pointer of the one beside it that holds the new text. */
export function newTextPointer(pointer: string): string | undefined {
  const paired = pointer.replace(/\/old(_?(?:[sS]tring|[sS]tr|[tT]ext))$/, "/new$1");
  return paired === pointer ? undefined : paired;
}
