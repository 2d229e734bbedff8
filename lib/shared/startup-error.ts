/** Something the operator can put right. The launcher prints its message alone, without a stack. */
export class StartupError extends Error {
  override readonly name = "StartupError";
}

/** By name, since Next's bundle and the launcher each hold their own copy of the class. */
export function isStartupError(error: unknown): error is StartupError {
  return error instanceof Error && error.name === "StartupError";
}
