// Not published. `npm run typecheck` fails here when the SDK's wire types and the server's schemas drift apart.
import type { z } from "zod";
import type * as call from "@/lib/core/schema/call";
import type * as common from "@/lib/core/schema/common";
import type * as confirmation from "@/lib/core/schema/confirmation";
import type * as part from "@/lib/core/schema/part";
import type * as session from "@/lib/core/schema/session";
import type * as trace from "@/lib/core/schema/trace";
import type * as wire from "./src/wire.js";

/** The keys are compared too, since assignability alone overlooks a missing optional field. */
type Same<A, B> = [A, B, keyof A, keyof B] extends [B, A, keyof B, keyof A] ? true : false;
type Holds<Check extends true> = Check;

export type Checks = [
  Holds<Same<wire.PartInput, z.input<typeof part.PartInput>>>,
  Holds<Same<wire.PartIds, z.infer<typeof part.PartIds>>>,
  Holds<Same<wire.Principal, session.Principal>>,
  Holds<Same<wire.OpenTurn, z.input<typeof session.OpenTurn>>>,
  Holds<Same<wire.OpenSession, z.input<typeof session.OpenSession>>>,
  Holds<Same<wire.OpenedSession, session.OpenedSession>>,
  Holds<Same<wire.OpenedTurn, z.infer<typeof session.OpenedTurn>>>,
  Holds<Same<wire.ToolDefinition, call.ToolDefinition>>,
  Holds<Same<wire.Outcome, call.Outcome>>,
  Holds<Same<wire.ReportedOutcomes, call.ReportedOutcomes>>,
  Holds<Same<wire.Redeem, confirmation.Redeem>>,
  Holds<Same<wire.Redemption, confirmation.Redemption>>,
  Holds<Same<wire.Problem, common.Problem>>,
  // The server may answer with more than the SDK names.
  Holds<Omit<call.Call, keyof trace.Analysis> extends wire.Call ? true : false>,
];
