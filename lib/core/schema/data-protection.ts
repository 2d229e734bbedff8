import { z } from "zod";

/** Bytes of sensitive data in the calls of the last `days`. */
export const DataTotals = z.object({
  days: z.number().int(),
  stopped: z.number().int(),
  released: z.number().int(),
  waiting: z.number().int(),
});
export type DataTotals = z.infer<typeof DataTotals>;
