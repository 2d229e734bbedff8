import { z } from "zod";
import { JsonObject } from "./common";
import { Principal } from "./session";

export const Redeem = z.strictObject({
  confirmation_id: z.string(),
  tool: z.string(),
  args: JsonObject,
  /** For a call that was submitted with facts: the same facts, loaded again. */
  facts: JsonObject.optional(),
  resource: JsonObject.nullable().optional(),
});
export type Redeem = z.infer<typeof Redeem>;

export const Redemption = z.object({
  call_id: z.string(),
  principal: Principal,
  args: JsonObject,
  /** If present, the only fields that the executor may hand back. */
  fields: z.array(z.string()).optional(),
});
export type Redemption = z.infer<typeof Redemption>;

export const Jwks = z.object({ keys: z.array(z.record(z.string(), z.string())) });
export type Jwks = z.infer<typeof Jwks>;
