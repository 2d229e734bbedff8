import { z } from "zod";
import { Timestamp } from "./common";

/** `null` keeps everything. */
const Period = z.strictObject({ days: z.number().int().min(1).max(3650).nullable() });

export const SetRetention = Period.extend({
  was: Period.optional().describe("What you last saw. If someone has changed it since, this is refused"),
});
export type SetRetention = z.infer<typeof SetRetention>;

/** Sessions that were over by `erased_before` are erased. A limit's window can put that earlier than `days`. */
export const Retention = Period.extend({ erased_before: Timestamp.nullable() });
export type Retention = z.infer<typeof Retention>;
