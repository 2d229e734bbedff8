/** What a script can tell from a command's exit status. */
export const EXIT = { invalid: 1, conflict: 2, unavailable: 3, differs: 4 } as const;

/** Ends a command with a message and no stack. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

/** One line that cannot move the cursor, start another line or reorder what is shown. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu,
    (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`,
  );
}

export function say(line: string): void {
  console.log(printable(line));
}

export function complain(line: string): void {
  console.error(printable(line));
}

export async function runCommand(command: () => Promise<void>): Promise<void> {
  try {
    await command();
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    complain(error.message);
    process.exitCode = error.exitCode;
  }
}
