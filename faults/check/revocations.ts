import { type Exchange, type History, isAcknowledged, summarize } from "../history";

/** An answer by which someone has learnt that the crowd's key is revoked. */
function showsRevocation(one: Exchange): boolean {
  if (!one.crowd) return false;
  if (one.op === "revoke") return isAcknowledged(one);
  return one.op === "use-key" ? one.status === 401 : one.reply.code === "session_ended";
}

/** Once the key or any one of its sessions has been refused, the key and all its sessions must be. */
export function* partialRevocations({ exchanges }: History): Iterable<string> {
  for (const same of Map.groupBy(exchanges, ({ crowd }) => crowd ?? "").values()) {
    const [first] = same.filter(showsRevocation).sort((a, b) => a.to - b.to);
    if (!first) continue;
    for (const one of same.filter(({ from }) => from > first.to)) {
      if (one.op !== "revoke" && isAcknowledged(one))
        yield `After ${summarize(first)} came ${summarize(one)}.`;
    }
  }
}
