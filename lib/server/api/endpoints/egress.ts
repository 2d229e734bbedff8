import { z } from "zod";
import { checkDestination } from "@/lib/core/egress/check-destination";
import { writeList } from "@/lib/core/egress/list/spreadsheet";
import { pageOf } from "@/lib/core/schema/common";
import {
  AllowlistPage,
  AllowlistQuery,
  CheckDestination,
  DestinationCheck,
  ImportList,
  ImportReport,
  NotDestination,
  UnlistedDestination,
} from "@/lib/core/schema/egress";
import { EgressEntry, PolicyVersion, Unlisted } from "@/lib/core/schema/policy";
import { unlistedDestinations } from "@/lib/server/calls/unlisted-destinations";
import {
  importList,
  markNotDestination,
  removeEntry,
  saveEntry,
  setUnlisted,
} from "@/lib/server/policy/edit-allowlist";
import { listAllowlist } from "@/lib/server/policy/list-allowlist";
import { wholePage } from "@/lib/server/store/page";
import { ADMINS, type Endpoint, endpoint } from "../endpoint";

export const egressEndpoints: Endpoint[] = [
  endpoint({
    name: "listAllowlistEntries",
    method: "GET",
    path: "/policy/egress",
    summary: "Search the allowlist, with each entry's last use",
    who: ADMINS,
    query: AllowlistQuery,
    answer: AllowlistPage,
    handle: ({ runtime, query }) => listAllowlist(runtime, query),
  }),
  endpoint({
    name: "addAllowlistEntry",
    method: "POST",
    path: "/policy/egress",
    summary: "Save a version with one more allowlist entry",
    who: ADMINS,
    query: z.object({
      restores: z.stringbool().optional().describe("Puts back a removed entry, even one that has expired"),
    }),
    body: EgressEntry,
    answer: PolicyVersion,
    handle: (context) => saveEntry(context, context.body, context.query),
  }),
  endpoint({
    name: "setUnlisted",
    method: "PATCH",
    path: "/policy/egress",
    summary: "Set what happens to a call with an unlisted destination",
    who: ADMINS,
    body: z.strictObject({ unlisted: Unlisted }),
    status: 204,
    handle: (context) => setUnlisted(context, context.body.unlisted),
  }),
  endpoint({
    name: "replaceAllowlistEntry",
    method: "PUT",
    path: "/policy/egress/entries/{entry}",
    summary: "Replace an allowlist entry",
    who: ADMINS,
    body: EgressEntry,
    answer: PolicyVersion,
    handle: (context) => saveEntry(context, context.body, { replaces: context.params.entry }),
  }),
  endpoint({
    name: "removeAllowlistEntry",
    method: "DELETE",
    path: "/policy/egress/entries/{entry}",
    summary: "Remove an allowlist entry",
    who: ADMINS,
    status: 204,
    handle: (context) => removeEntry(context, context.params.entry ?? ""),
  }),
  endpoint({
    name: "checkDestination",
    method: "POST",
    path: "/policy/egress/check",
    summary: "Whether a destination is listed: by which entry, or why not",
    who: ADMINS,
    body: CheckDestination,
    answer: DestinationCheck,
    async handle({ runtime, body }) {
      const { allowlist, document, unlisted } = (await runtime.control.fresh()).policy;
      return {
        ...checkDestination({ allowlist, entries: document.egress?.allow ?? [] }, body, new Date()),
        unlisted,
      };
    },
  }),
  endpoint({
    name: "listUnlistedDestinations",
    method: "GET",
    path: "/policy/egress/unlisted",
    summary: "Unlisted destinations for which recent calls were refused or held",
    who: ADMINS,
    answer: pageOf(UnlistedDestination),
    handle: async ({ runtime }) => wholePage(await unlistedDestinations(runtime)),
  }),
  endpoint({
    name: "importAllowlist",
    method: "POST",
    path: "/policy/egress/import",
    summary: "Preview a list or CSV file, or save its new and tightened rows as one version",
    who: ADMINS,
    body: ImportList,
    answer: ImportReport,
    handle: (context) => importList(context, context.body),
  }),
  endpoint({
    name: "exportAllowlist",
    method: "GET",
    path: "/policy/egress/export",
    summary: "The allowlist as CSV",
    who: ADMINS,
    produces: "text/csv; charset=utf-8",
    async handle({ runtime, reply }) {
      reply.headers["content-disposition"] = 'attachment; filename="allowlist.csv"';
      return writeList((await runtime.control.fresh()).policy.document.egress?.allow ?? []);
    },
  }),
  endpoint({
    name: "markNotDestination",
    method: "POST",
    path: "/policy/egress/not-destinations",
    summary: "Save a version in which an argument of a tool is never taken for a destination",
    who: ADMINS,
    body: NotDestination,
    answer: PolicyVersion,
    handle: (context) => markNotDestination(context, context.body),
  }),
];
