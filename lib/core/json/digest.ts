import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import { fieldError } from "@/lib/core/errors";
import type { JsonObject } from "@/lib/core/schema/common";
import { leavesOf } from "./leaves";

/** The SHA-256 of the RFC 8785 form, in hex. `field` is where the object stands in its request. */
export function digestArgs(args: JsonObject, field = "/args"): string {
  try {
    return hash("sha256", canonicalize(args) as string, "hex");
  } catch (error) {
    const broken = leavesOf(args).find(
      ({ path, value }) => !path.isWellFormed() || (typeof value === "string" && !value.isWellFormed()),
    );
    if (!broken) throw error;
    throw fieldError(
      `${field}${broken.path.toWellFormed()}`,
      `${broken.path.isWellFormed() ? "The value" : "A key"} holds half a surrogate pair, which parsers read differently`,
    );
  }
}
