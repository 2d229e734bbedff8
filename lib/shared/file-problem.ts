const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "a part of its path is not a folder",
  EISDIR: "it is a folder",
  EEXIST: "it exists already. Choose another name",
  EACCES: "this user has no permission",
  ENOSPC: "the disk is full",
};

/** For an error, or a cause in words. Node's own message names a system call, and maybe a draft that the user never heard of. */
export function fileProblem(doing: "read" | "write", file: string, error: unknown): string {
  const { code = "", message = String(error) } = error as NodeJS.ErrnoException;
  const cause = code === "ENOENT" && doing === "write" ? "its folder does not exist" : CAUSES[code];
  return `Could not ${doing} ${file}: ${cause ?? message}.`;
}
