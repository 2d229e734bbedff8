// A call's id is a version 7 UUID, which starts with the time of its submit.

/** The lowest id of that moment. */
export function firstIdAt(time: string | number): string {
  const hex = Math.max(0, new Date(time).getTime()).toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

export function timeOfId(id: string): Date {
  return new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16));
}
