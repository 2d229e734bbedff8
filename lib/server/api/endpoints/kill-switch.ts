import {
  KillReach,
  KillReachQuery,
  KillSwitches,
  Restore,
  SetKillSwitch,
} from "@/lib/core/schema/kill-switch";
import { refuseKeyAfterRestore, uncheckedRestore } from "@/lib/server/auth/after-restore";
import { killReach } from "@/lib/server/calls/kill-reach";
import { killSwitches, setKillSwitch } from "@/lib/server/calls/kill-switch";
import { ADMINS, DECIDERS, type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const killSwitchEndpoints: Endpoint[] = [
  endpoint({
    name: "getKillSwitches",
    method: "GET",
    path: "/kill-switch",
    summary: "The kill switches that are engaged",
    who: ["admin_key", ...PEOPLE],
    answer: KillSwitches,
    lane: () => "urgent",
    handle: ({ runtime, actor }) => killSwitches(runtime, actor),
  }),
  endpoint({
    name: "getKillSwitchReach",
    method: "GET",
    path: "/kill-switch/reach",
    summary: "Count the live sessions and open calls that a scope matches",
    who: ["admin_key", ...PEOPLE],
    query: KillReachQuery,
    answer: KillReach,
    handle: ({ runtime, actor, query }) => killReach(runtime, actor, query),
  }),
  endpoint({
    name: "setKillSwitch",
    method: "PUT",
    path: "/kill-switch",
    summary: "Engage a kill switch, or, as an admin, release one. A requester stops only their own agents",
    who: ["admin_key", ...DECIDERS],
    body: SetKillSwitch,
    lane: () => "urgent",
    answer: KillSwitches,
    openAfterRestore: true,
    async handle({ runtime, actor, body }) {
      if (!body.engaged) await refuseKeyAfterRestore(runtime, actor);
      return setKillSwitch(runtime, actor, body);
    },
  }),
  endpoint({
    name: "getRestore",
    method: "GET",
    path: "/restore",
    summary: "When the restored backup was made, until the kill switch for everything is released",
    who: ADMINS,
    answer: Restore,
    handle: ({ runtime }) => uncheckedRestore(runtime),
  }),
];
