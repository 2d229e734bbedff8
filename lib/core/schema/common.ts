import { z } from "zod";

// The console's CSP forbids the `new Function` with which Zod compiles its parsers.
if ("document" in globalThis) z.config({ jitless: true });

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Passes the object through uncopied: a copy would lose a key named `__proto__`. */
export const JsonObject = z
  .custom<JsonObject>(isJsonObject, "Expected a JSON object")
  .meta({ type: "object" });

/** One line that PostgreSQL can store and index as it is. */
export const Label = z
  .string()
  .min(1, "Must not be empty")
  .max(256)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "Must not hold control characters");

/** A name that a person typed. */
export const Name = z.string().trim().pipe(Label);

/** A few lines that a person typed. */
export const Note = z
  .string()
  .trim()
  .max(4000)
  .refine((text) => !/[\0\p{Cs}]/u.test(text), "Must not hold NUL or half a surrogate pair");

export const Email = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .pipe(z.email({ pattern: z.regexes.html5Email }));

export const Timestamp = z.iso.datetime({
  offset: true,
  error: ({ input }) =>
    input === undefined ? undefined : "Must be a date and a time with its zone, as in 2030-01-31T09:00:00Z",
});

export const PageQuery = z.object({
  cursor: z.uuid("Must be the `next_cursor` of an earlier page").optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
});

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}

export const Problem = z.object({
  title: z.string(),
  status: z.number(),
  code: z.string(),
  reason: z.string().optional(),
  detail: z.string(),
  request_id: z.string(),
  errors: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
});
export type Problem = z.infer<typeof Problem>;
