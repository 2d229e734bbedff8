import canonicalize from "canonicalize";

/** Whether two values are the same as JSON, in whatever order their keys stand. */
export function isSame(one: unknown, other: unknown): boolean {
  return one === other || canonicalize(one) === canonicalize(other);
}
