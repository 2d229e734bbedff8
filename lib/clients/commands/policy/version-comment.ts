import { digestArgs } from "@/lib/core/json/digest";
import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";

/** The version that a file was last in step with. `digest` tells local edits, and one server's version 3 from another's. */
export interface Base {
  version: number;
  digest?: string;
}

/** Not indented, so that it is never a line of a description. */
const COMMENT = /^#[ \t]*countersign-version:[ \t]*(\d+)(?:[ \t]+([\da-f]{12}))?.*$/im;

export function policyDigest(policy: Policy): string {
  return digestArgs(JSON.parse(JSON.stringify(policy))).slice(-12);
}

/** A file without the comment is based on the empty policy of a new installation. */
export function readBase(text: string): Base {
  const [, version = "0", digest] = COMMENT.exec(text) ?? [];
  return { version: Number(version), digest };
}

export function isBasedOn({ version, digest }: Base, saved: PolicyVersion): boolean {
  return version === saved.version && (!digest || digest === policyDigest(saved.policy));
}

export function withBase(text: string, { version, policy }: PolicyVersion): string {
  const comment = `# countersign-version: ${version} ${policyDigest(policy)}`;
  if (COMMENT.test(text)) return text.replace(COMMENT, comment);
  return comment + (text.includes("\r\n") ? "\r\n\r\n" : "\n\n") + text;
}
