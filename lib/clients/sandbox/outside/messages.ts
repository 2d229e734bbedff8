/** What a program in the sandbox asks for. All of it is the agent's word. */
export interface OutsideRequest {
  words: string[];
  cwd: string;
  /** The shared git folder of the repository around `cwd`, and the branch or commit that is checked out. */
  git?: { folder: string; head: string };
  /** Files that the command names, as Base64 by relative path. They are read inside, with the sandbox's rights. */
  files?: Record<string, string>;
}

export interface Ending {
  status: number;
  /** Where git ran, and each ref that it moved there, with its commit or null if it is gone. */
  git?: { folder: string; moved: [ref: string, commit: string | null][] };
}

/** One line of the supervisor's answer. Output is Base64. */
export type OutsideMessage = { stdout: string } | { stderr: string } | Ending;

export const OUTSIDE_PATH = "/outside";
export const MOST_REQUEST_BYTES = 128 * 2 ** 20;
/** The status of a command that was not run, as a shell gives it. */
export const NOT_RUN = 126;
