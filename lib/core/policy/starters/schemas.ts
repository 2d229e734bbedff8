import type { JsonObject } from "@/lib/core/schema/common";

export const text = { type: "string" };

/** The schema of an object with these members and no others. */
export function only(required: JsonObject, optional: JsonObject = {}): JsonObject {
  return {
    type: "object",
    required: Object.keys(required),
    additionalProperties: false,
    properties: { ...required, ...optional },
  };
}
