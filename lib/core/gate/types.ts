import type { Scan } from "@/lib/core/dlp/scan-args";
import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import type {
  CheckedDestination,
  Decision,
  Reason,
  Requirement,
  ToolDefinition,
} from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { KillSwitch } from "@/lib/core/schema/kill-switch";
import type { Principal, Trigger } from "@/lib/core/schema/session";
import type { GateStep } from "@/lib/core/schema/simulation";
import type { Analysis } from "@/lib/core/schema/trace";
import type { CompiledPolicy, CompiledTool } from "./compiled-policy";
import type { UsableGrant } from "./grants";

/** What the session's earlier calls mean for this one. */
export interface History {
  /** This turn already has a call to the tool with the same guarded values. */
  isRepeat: boolean;
  grants: UsableGrant[];
  /** By limit id, what the calls in its window add up to, as a decimal. A limit without one refuses. */
  totals: ReadonlyMap<string, string>;
}

export const NO_HISTORY: History = { isRepeat: false, grants: [], totals: new Map() };

export interface GateInput {
  policy: CompiledPolicy;
  killSwitches: readonly KillSwitch[];
  session: { agent: string; principal: Principal; tools: ReadonlySet<string>; trigger: Trigger };
  tool: string;
  args: JsonObject;
  now: Date;
  history: History;
  definition?: ToolDefinition;
  /** The parts that the session held at submit. */
  parts(): readonly PreparedPart[];
  /** Told of each stage that the call reaches. */
  observe?(step: GateStep): void;
  /** Traces the call on first use, so a decision that does not depend on the trace does not pay for it. */
  analyze(destinations: CheckedDestination[]): Analysis;
}

/** A call to a tool that the session may use, as each check sees it. */
export interface Case extends Omit<GateInput, "tool" | "analyze"> {
  tool: CompiledTool;
  destinations: CheckedDestination[];
  listedUntil: Verdict["listedUntil"];
  unreadable: { path: string; problem: string }[];
  analysis(): Analysis;
  scan(): Scan;
}

export type Denial = Exclude<Decision, "ALLOW" | "REQUIRE_HUMAN_APPROVAL">;

/** A check can only object: it refuses the call, or asks for a person. */
export type Objection = Refusal | Hold;

export interface Refusal {
  effect: Denial;
  reason: Reason;
  /** For admins only. */
  detail?: string;
}

export interface Hold {
  effect: "ask";
  reason: Reason;
  requirement?: Requirement;
  /** Whether a remembered approval may stand in for the person. */
  waivable?: boolean;
}

export type Check = (call: Case) => Objection[];

export interface Sensitive {
  bytes: number;
  detectors: string[];
}

export interface Verdict {
  decision: Decision;
  reasons: Reason[];
  destinations: CheckedDestination[];
  /** In milliseconds, when the first of the allowlist entries that list them expires. */
  listedUntil?: number;
  /** Empty unless the call is held. */
  requirements: Requirement[];
  /** Set if a remembered approval could stand in for the person. */
  waivable?: boolean;
  /** The remembered approval that allowed the call. */
  grantId?: string;
  /** Set if the call carries sensitive data and is refused or held, at whatever stage. */
  sensitive?: Sensitive;
}
