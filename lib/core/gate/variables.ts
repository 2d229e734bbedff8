import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { once } from "@/lib/core/once";
import { isClarification } from "@/lib/core/provenance/part-type";
import { Classification } from "@/lib/core/schema/part";
import type { RuleVariable } from "@/lib/core/schema/policy";
import type { Principal } from "@/lib/core/schema/session";
import type { Variables } from "./condition";
import { toCel } from "./to-cel";
import type { Case } from "./types";

/** No roles and no attributes are facts. No tenant or email is a gap, and a condition that needs one errors. */
export function principalVariable(principal: Principal): ReturnType<typeof toCel> {
  return toCel({ roles: [], attributes: {}, ...principal });
}

export function ruleVariables(call: Case): Variables<RuleVariable> {
  const parts = once(() => call.parts().map((prepared) => prepared.part));
  return {
    tool: () => call.tool.name,
    effect: () => call.tool.effect,
    agent: () => call.session.agent,
    trigger: () => call.trigger,
    now: () => timestampFromDate(call.readClock()),
    facts: once(() => toCel(call.facts ?? {})),
    clean: () => call.clean,
    grounded: () => call.whyUngrounded() === undefined,
    args: once(() => toCel(call.args)),
    principal: once(() => principalVariable(call.session.principal)),
    destinations: once(() => toCel(call.destinations)),
    origins: once(() => new Map(call.analysis().trace.map((row) => [row.path, row.origin]))),
    tainted: () => parts().some((part) => !part.trusted),
    clarified: () => parts().some(isClarification),
    classification: () =>
      Classification.options.findLast((level) => parts().some((part) => part.classification === level)) ??
      "public",
  };
}
