import { AppError } from "@/lib/errors";
import { addEgressEntry } from "@/lib/policy/add-egress-entry";
import { STARTERS } from "@/lib/policy/starters";
import { currentPolicy, savePolicy } from "@/lib/policy/versions";
import { pageOf } from "@/lib/schema/common";
import { EgressEntry, Policy, PolicyVersion, Starter } from "@/lib/schema/policy";
import { wholePage } from "@/lib/store/page";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";
import type { ApiRequest } from "../http";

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
    method: "GET",
    path: "/policy",
    summary: "The policy in force",
    who: ADMINS,
    answer: PolicyVersion,
    handle: async ({ runtime, reply }) => tagged(reply, await currentPolicy(runtime)),
  }),
  endpoint({
    method: "PUT",
    path: "/policy",
    summary: "Save the policy as a new version",
    who: ADMINS,
    headers: { "If-Match": "The version that this one was based on; 412 if it is no longer the newest." },
    body: Policy,
    acceptsYaml: true,
    answer: PolicyVersion,
    handle: async ({ runtime, actor, body, request, reply }) =>
      tagged(reply, await savePolicy(runtime, actor, { policy: body, basedOn: basedOn(request) })),
  }),
  endpoint({
    method: "GET",
    path: "/policy/starters",
    summary: "Policies to start from",
    who: ADMINS,
    answer: pageOf(Starter),
    handle: () => wholePage(STARTERS),
  }),
  endpoint({
    method: "POST",
    path: "/policy/egress",
    summary: "Save a version with one more allowlist entry",
    who: ADMINS,
    body: EgressEntry,
    answer: PolicyVersion,
    handle: ({ runtime, actor, body }) => addEgressEntry(runtime, actor, body),
  }),
];
