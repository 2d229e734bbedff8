import { z } from "zod";
import { LIMITS } from "@/lib/core/limits";
import type { Lane } from "./admission";
import type { ApiRequest } from "./http";

/** The query's `wait`: for how many seconds the answer may be held. */
export const Wait = z.coerce.number().min(0).max(LIMITS.waitSeconds).default(0);

export function laneOfWait({ search }: ApiRequest): Lane {
  return Number(new URLSearchParams(search).get("wait")) > 0 ? "waiting" : "working";
}
