// Past calls are put to the real gate, under the draft with some suggestions accepted.
import { compileAllowlist } from "@/lib/core/egress/allowlist";
import type { CompiledLimit, CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { decide } from "@/lib/core/gate/decide";
import type { Findings, History, Question } from "@/lib/core/gate/types";
import { compilePolicy } from "@/lib/core/policy/compile";
import type { Decision } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import type { Policy } from "@/lib/core/schema/policy";
import { accept, type Change, type Changes } from "./accept";
import { fieldsOf } from "./arguments";
import type { PastCall } from "./evidence";

/** What the gate needs of the store. */
export interface Court {
  /** Against the parts that the call's session held at submit. */
  examine(policy: CompiledPolicy, call: PastCall): Promise<{ question: Question; findings: Findings }>;
  /** What the calls ahead of this one add up to, in these limits of the draft. */
  totals(limits: CompiledLimit[], call: PastCall, findings: Findings): Promise<History["counts"]>;
}

/** One tool's past. */
export interface Dossier {
  tool: string;
  /** Those that were held, refused or observed, and that nobody denied. The newest first. */
  calls: PastCall[];
  /** Of any age and any agent. Arguments that a reviewer edited away count as denied. */
  denied: PastCall[];
  /** The denied calls that cannot be replayed. */
  unchecked: number;
}

/** A change, and the calls that it was drawn from. */
export interface Idea<Kind extends Change["kind"] = Change["kind"]> {
  change: Changes[Kind] & { bounds?: string[]; free?: string[] };
  evidence: PastCall[];
  cautions: string[];
}

export interface Proposal<Kind extends Change["kind"]> {
  ideas: Idea<Kind>[];
  /** Sentences on what is not suggested, and why. */
  withheld: string[];
}

const DAY_MS = 86_400_000;

/** The calls that had the same value at this path as one of the day before. */
function repeatsAt(path: string, calls: PastCall[]): Set<PastCall> {
  const sameRecord = Map.groupBy(calls, ({ args }) => fieldsOf(args).find((one) => one.path === path)?.value);
  const follows = (call: PastCall, earlier: PastCall | undefined): boolean =>
    earlier !== undefined && call.createdAt.getTime() - earlier.createdAt.getTime() < DAY_MS;
  return new Set(
    sameRecord.values().flatMap((same) => same.filter((call, at) => follows(call, same[at + 1]))),
  );
}

export class Trial {
  private readonly repeats = new Map<string, Set<PastCall>>();

  constructor(
    private readonly court: Court,
    readonly draft: CompiledPolicy,
    readonly dossier: Dossier,
  ) {}

  /** The draft with these ideas accepted. Its own allowlist, which may be long, is not compiled again. */
  accepting(ideas: Pick<Idea, "change">[], edit?: (policy: Policy) => Policy): CompiledPolicy {
    const changes = ideas.map(({ change }) => change);
    const accepted = changes.reduce(accept, this.draft.document);
    const document = edit?.(accepted) ?? accepted;
    const added = compileAllowlist(
      changes.flatMap((change) => (change.kind === "entry" ? change.entry : [])),
    );
    return {
      ...compilePolicy({ ...document, egress: { ...document.egress, allow: [] } }, this.draft.version),
      document,
      allowlist: { find: (...query) => this.draft.allowlist.find(...query) ?? added.find(...query) },
    };
  }

  /** As `accepting`, where each agent with a denied call has the tool, and no rule or limit stands in the way. */
  loosest(ideas: Pick<Idea, "change">[], edit?: (policy: Policy) => Policy): CompiledPolicy {
    const { tool, denied } = this.dossier;
    const agents = [...new Set(denied.map(({ agent }) => agent))];
    const given = agents.map((agent) => ({ change: { kind: "tool" as const, tool, agent } }));
    return this.accepting([...ideas, ...given], (policy) => ({
      ...(edit?.(policy) ?? policy),
      rules: [],
      limits: [],
    }));
  }

  async findings(policy: CompiledPolicy, call: PastCall): Promise<Findings> {
    return (await this.court.examine(policy, call)).findings;
  }

  /** The calls before this one in a suggested limit: those of its session, or those of that day on its record. */
  private ahead(call: PastCall, per: string | undefined): number {
    if (!per?.startsWith("/")) return call.ahead;
    return Number(this.repeats.getOrInsertComputed(per, () => repeatsAt(per, this.dossier.calls)).has(call));
  }

  /** With each limit as it stood at the call's submit. */
  async judge(policy: CompiledPolicy, call: PastCall): Promise<{ decision: Decision; findings: Findings }> {
    const { question, findings } = await this.court.examine(policy, call);
    const limits = policy.limitsOn(this.dossier.tool);
    const isOfDraft = ({ counter }: CompiledLimit): boolean =>
      this.draft.limits.some((limit) => limit.counter === counter);
    const counts = {
      ...Object.fromEntries(limits.map(({ counter, per }) => [counter, String(this.ahead(call, per))])),
      ...(await this.court.totals(limits.filter(isOfDraft), call, findings)),
    };
    const control = { policy, killSwitches: [] };
    return { ...decide({ control, question, findings, history: { grantIds: [], counts } }), findings };
  }

  /** The denied calls that this policy would run unasked. */
  async breaches(policy: CompiledPolicy, denied = this.dossier.denied): Promise<PastCall[]> {
    const found: PastCall[] = [];
    for (const call of denied) if ((await this.judge(policy, call)).decision === "ALLOW") found.push(call);
    return found;
  }

  /** Whether the policy ever lets the tool run without a person. */
  mayRunUnasked(policy = this.draft): boolean {
    const tool = policy.tools.get(this.dossier.tool);
    return tool !== undefined && (tool.approval !== "always" || tool.waivers().length > 0);
  }

  whyUnchecked(): string | undefined {
    const { unchecked } = this.dossier;
    if (unchecked === 0) return undefined;
    return `it cannot be checked against ${counted(unchecked, "denied call")}, erased or too much to replay`;
  }
}
