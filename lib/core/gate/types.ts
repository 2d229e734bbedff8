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
import type { Principal, Trigger } from "@/lib/core/schema/session";
import type { GateStage, TriedWaiver } from "@/lib/core/schema/simulation";
import type { Analysis } from "@/lib/core/schema/trace";
import type { Basis } from "./basis";
import type { Budget } from "./budget";
import type { CompiledPolicy, CompiledTool } from "./compiled-policy";
import type { UsableGrant } from "./grants";

/** What the gate's costly work reads. */
export interface Material {
  policy: CompiledPolicy;
  args: JsonObject;
  /** Of the arguments as JSON. */
  argsLength: number;
  /** The parts that the session held at submit. */
  parts(): readonly PreparedPart[];
  /** For schemas and rules, which can take any time. */
  budget: Budget;
  /** For reading text, which takes time in step with its length. */
  readingBudget: Budget;
}

/** A call put to the gate, less its arguments. Plain data, so that it can go to another thread. */
export interface Question {
  session: { agent: string; principal: Principal; principalDigest: string; hasTool: boolean };
  tool: string;
  turn: number;
  trigger: Trigger;
  now: Date;
  definition?: ToolDefinition;
  facts?: JsonObject;
  /** At submit, nothing that an outsider could write had reached the session's family. */
  clean: boolean;
  /** Its turn already had such a call. A new call is first asked about as if not, and again if that was wrong. */
  isRepeat: boolean;
  /** The remembered approvals that might cover it. */
  grants: UsableGrant[];
}

/** A call to a tool that the session may use, as each check sees it. */
export interface Case extends Material, Omit<Question, "tool"> {
  tool: CompiledTool;
  destinations: CheckedDestination[];
  unreadable: { path: string; problem: string }[];
  /** The arguments that are text with values inside, such as JSON. */
  packed: ReadonlySet<string>;
  /** The time, for a check whose answer then holds for this moment only. */
  readClock(): Date;
  /** Traces the call on first use, so a decision that does not depend on the trace does not pay for it. */
  analysis(): Analysis;
  /** Why the user's words do not account for the call; undefined if they do. */
  whyUngrounded(): Reason | undefined;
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
  rememberable?: boolean;
}

export interface Sensitive {
  bytes: number;
  detectors: string[];
}

export interface Amount {
  /** Decimal, so that sums are exact; and a magnitude, so that a negative amount never makes room. */
  size: string;
  isNegative: boolean;
  /** For a limit by argument: that argument, in the one form that all its spellings share. */
  value?: string;
}

/** All that the gate can find out about a call without knowing of other calls. Plain data. */
export interface Findings {
  basis: Basis;
  /** By stage, as far as the first that refuses. */
  objections: Partial<Record<GateStage, Objection[]>>;
  destinations: CheckedDestination[];
  /** By a limit's counter, what the call would add. It lacks one whose arguments the call lacks. */
  amounts: Map<string, Amount>;
  /** Set if it mattered whether the call is grounded: the same for a call and its repeats. */
  repeatKey?: string;
  /** Those of the question's remembered approvals that cover the call. */
  grantIds: string[];
  waivers: TriedWaiver[];
  /** Set if the call carries sensitive data. */
  sensitive?: Sensitive;
  /** Set once the call has been traced. */
  analysis?: Analysis;
}

/** What earlier calls mean for this one. */
export interface History {
  /** The remembered approvals that are still good. */
  grantIds: string[];
  /** By a limit's counter, what the calls in its window add up to, as a decimal. A limit without one refuses. */
  counts?: Basis["counts"];
}

export const NO_HISTORY: History = { grantIds: [] };

export interface Verdict {
  decision: Decision;
  reasons: Reason[];
  destinations: CheckedDestination[];
  /** Empty unless the call is held. */
  requirements: Requirement[];
  basis: Basis;
  /** Set if a remembered approval could stand in for the person. */
  rememberable?: boolean;
  /** The waiver that allowed the call. */
  waivedBy?: string;
  /** The remembered approval that allowed the call. */
  grantId?: string;
  /** Set if the call carries sensitive data and is refused or held, at whatever stage. */
  sensitive?: Sensitive;
}
