import { z } from "zod";
import { AppError } from "@/lib/core/errors";
import { checkPolicy } from "@/lib/core/policy/check-policy";
import { STARTERS } from "@/lib/core/policy/starters";
import { Label, PageQuery, pageOf } from "@/lib/core/schema/common";
import { ObservedAgent, Policy, PolicyVersion, Starter, VersionSummary } from "@/lib/core/schema/policy";
import {
  Explain,
  Explanation,
  KnownField,
  PolicyCheck,
  Preview,
  SuggestedTool,
} from "@/lib/core/schema/simulation";
import { Suggestions } from "@/lib/core/schema/suggestion";
import { followSavedPolicy } from "@/lib/server/calls/follow-requirements";
import { observedFor } from "@/lib/server/calls/own-agents";
import { recentFields } from "@/lib/server/calls/recent-fields";
import { explainCall, previewPolicy } from "@/lib/server/calls/simulate";
import { suggestTools } from "@/lib/server/calls/suggest-tools";
import { reviewerGroups } from "@/lib/server/policy/reviewer-groups";
import { currentPolicy, listVersions, policyVersion, savePolicy } from "@/lib/server/policy/versions";
import { wholePage } from "@/lib/server/store/page";
import { suggest } from "@/lib/server/suggestions/suggest";
import { ADMINS, type Endpoint, endpoint, PEOPLE } from "../endpoint";
import type { ApiRequest } from "../http";

const VersionNumber = z.coerce
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1);

function basedOn(request: ApiRequest): number | undefined {
  const header = request.header("if-match")?.trim();
  if (header === undefined || header === "*") return undefined;
  const version = /^(?:W\/)?"?(\d+)"?$/.exec(header)?.[1];
  if (!version) throw new AppError("stale_version", 'If-Match must be the policy\'s version, as in "3".');
  return Number(version);
}

function tagged(reply: { headers: Record<string, string> }, saved: PolicyVersion): PolicyVersion {
  reply.headers.etag = `"${saved.version}"`;
  return saved;
}

export const policyEndpoints: Endpoint[] = [
  endpoint({
    name: "getPolicy",
    method: "GET",
    path: "/policy",
    summary: "The policy in force",
    who: ADMINS,
    answer: PolicyVersion,
    handle: async ({ runtime, reply }) => tagged(reply, await currentPolicy(runtime)),
  }),
  endpoint({
    name: "savePolicy",
    method: "PUT",
    path: "/policy",
    summary: "Save the policy as a new version",
    who: ADMINS,
    headers: { "If-Match": "The version that this one was based on; 412 if it is no longer the newest." },
    body: Policy,
    acceptsYaml: true,
    answer: PolicyVersion,
    async handle({ runtime, actor, body, request, reply }) {
      const saved = await savePolicy(runtime, actor, { policy: body, basedOn: basedOn(request) });
      await followSavedPolicy(runtime);
      return tagged(reply, saved);
    },
  }),
  endpoint({
    name: "listObservedAgents",
    method: "GET",
    path: "/observing",
    summary: "The agents that are being observed, and so not gated",
    who: ["admin_key", ...PEOPLE],
    answer: pageOf(ObservedAgent),
    handle: async ({ runtime, actor }) => wholePage(await observedFor(runtime, actor)),
  }),
  endpoint({
    name: "listStarters",
    method: "GET",
    path: "/policy/starters",
    summary: "Policies to start from",
    who: ADMINS,
    answer: pageOf(Starter),
    handle: () => wholePage(STARTERS),
  }),
  endpoint({
    name: "listSuggestions",
    method: "GET",
    path: "/policy/suggestions",
    summary: "Tools that agents recently tried and the policy lacks, each with a draft",
    who: ADMINS,
    answer: pageOf(SuggestedTool),
    handle: async ({ runtime }) => wholePage(await suggestTools(runtime)),
  }),
  endpoint({
    name: "suggestForDraft",
    method: "POST",
    path: "/policy/suggestions",
    summary: "Tools, allowlist entries and waivers that past calls speak for and a draft lacks",
    who: ADMINS,
    body: Policy,
    acceptsYaml: true,
    answer: Suggestions,
    handle: ({ runtime, actor, body }) => suggest(runtime, actor, body),
  }),
  endpoint({
    name: "checkPolicy",
    method: "POST",
    path: "/policy/check",
    summary: "List a draft's problems and warnings, without saving it",
    who: ADMINS,
    body: z.unknown(),
    acceptsYaml: true,
    answer: PolicyCheck,
    handle: async ({ runtime, body }) => {
      return checkPolicy(
        body,
        await reviewerGroups(runtime),
        (await runtime.control.fresh()).policy.document,
      );
    },
  }),
  endpoint({
    name: "listPolicyVersions",
    method: "GET",
    path: "/policy/versions",
    summary: "The policy's versions, newest first",
    who: ADMINS,
    query: PageQuery.extend({ cursor: VersionNumber.optional() }),
    answer: pageOf(VersionSummary),
    handle: ({ runtime, query }) => listVersions(runtime, query),
  }),
  endpoint({
    name: "getPolicyVersion",
    method: "GET",
    path: "/policy/versions/{version}",
    summary: "One version of the policy. To roll back, save it again",
    who: ADMINS,
    answer: PolicyVersion,
    handle: ({ runtime, params }) => policyVersion(runtime, VersionNumber.catch(0).parse(params.version)),
  }),
  endpoint({
    name: "previewPolicy",
    method: "POST",
    path: "/policy/preview",
    summary: "Replay recent calls under a draft, and list those whose answer would change",
    who: ADMINS,
    query: z.object({ limit: PageQuery.shape.limit.unwrap().default(500) }),
    body: Policy,
    acceptsYaml: true,
    answer: Preview,
    handle: ({ runtime, body, query }) => previewPolicy(runtime, body, query.limit),
  }),
  endpoint({
    name: "listPolicyFields",
    method: "POST",
    path: "/policy/fields",
    summary: "The arguments and facts that recent calls to some tools had, for writing a condition",
    who: ADMINS,
    body: z.strictObject({ tools: z.array(Label).max(1000).optional() }),
    answer: pageOf(KnownField),
    handle: async ({ runtime, body }) => wholePage(await recentFields(runtime, body.tools)),
  }),
  endpoint({
    name: "explainCall",
    method: "POST",
    path: "/policy/explain",
    summary: "Explain one call's decision step by step, without storing anything",
    who: ADMINS,
    body: Explain,
    answer: Explanation,
    handle: ({ runtime, actor, body }) => explainCall(runtime, actor, body),
  }),
];
