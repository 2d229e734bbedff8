import { compactVerify, type LocalJWKSet } from "jose";
import { z } from "zod";
import { RetiredKey, SealClaims } from "@/lib/core/schema/audit";
import { claimsPasskeyVote, provesVote } from "./passkey-proof";
import { digest, hashLine, NAMES_TYPE, namesClaims, SEAL_TYPE, unpackHashes } from "./seal-format";

/** Bounds memory: a file that differs this much is not worth reading further. */
const MAX_DIFFERENCES = 20_000;

const SealLine = z.strictObject({ seal: z.string(), hashes: z.string() });
const NamesLine = z.strictObject({ names: z.array(z.unknown()), signature: z.string() });
const EventLine = z.object({ id: z.string().regex(/^-?\d{1,19}$/), at: z.string() });

export interface Seal extends SealClaims {
  token: string;
  /** Set if the key that signed it has been retired since. */
  retired?: RetiredKey;
}

export interface Report {
  /** Empty if, and only if, the export is intact. */
  findings: string[];
  events: number;
  /** The approvals whose passkey signature was checked. */
  passkeyVotes: number;
  lastSeal: Seal | null;
  /** The longest that an event waited for its seal. Sealing a rewritten log again shows here. */
  longestWaitMs: number;
}

/** Null unless one of the keys signed it as this type. */
async function openSigned(
  token: string,
  type: string,
  keys: LocalJWKSet,
): Promise<{ payload: string; retired?: RetiredKey } | null> {
  const opened = await compactVerify(token, keys, { algorithms: ["EdDSA"] }).catch(() => null);
  if (opened?.protectedHeader.typ !== type) return null;
  const { kid } = opened.protectedHeader;
  // Without one, a retired key could sign unnamed, and so escape its bounds.
  if (!kid) return null;
  const key = keys.jwks().keys.find((jwk) => jwk.kid === kid);
  const retired = key && "last_seal" in key ? RetiredKey.parse(key) : undefined;
  return { payload: Buffer.from(opened.payload).toString(), retired };
}

export async function openSeal(token: string, keys: LocalJWKSet): Promise<Seal | null> {
  const signed = await openSigned(token, SEAL_TYPE, keys);
  const claims = signed && SealClaims.safeParse(parseLine(signed.payload)).data;
  return claims ? { ...claims, token, retired: signed.retired } : null;
}

/** Whether a retired key signed it, and it cannot be among the seals that the key had made by then. */
export function isPastItsKey({ retired, number, token }: Seal): boolean {
  if (!retired) return false;
  const last = Number(retired.last_seal);
  return number > last || (number === last && digest(token) !== retired.last_seal_digest);
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}

function span(noun: string, first: string | number, last: string | number): string {
  return first === last ? `${noun} ${first}` : `${noun}s ${first} to ${last}`;
}

/** An event that the seal above it does not list. */
interface Stray {
  id: string;
  line: number;
  hash: string;
}

class ChainCheck {
  readonly report: Report = { findings: [], events: 0, passkeyVotes: 0, lastSeal: null, longestWaitMs: 0 };
  /** Hashes by id: of the current seal's events yet to come, and of earlier seals' that never came. */
  private expected = new Map<string, string>();
  private readonly missing = new Map<string, string>();
  private strays: Stray[] = [];
  private previousId: bigint | null = null;
  private sealedAt = 0;
  private hasRetiredNames = false;

  constructor(
    private readonly keys: LocalJWKSet,
    private readonly checkpoint?: Seal,
  ) {}

  get differences(): number {
    return this.report.findings.length + this.missing.size + this.strays.length;
  }

  find(finding: string): void {
    this.report.findings.push(finding);
  }

  event({ id, at }: z.infer<typeof EventLine>, hash: string, line: number): void {
    const sealed = this.expected.get(id);
    if (sealed === undefined) {
      this.strays.push({ id, line, hash });
      return;
    }
    this.expected.delete(id);
    if (sealed !== hash) this.find(`Event ${id} was changed (line ${line}).`);
    const { retired } = this.report.lastSeal ?? {};
    if (retired && Date.parse(at) > Date.parse(retired.last_event_at)) {
      this.find(`Event ${id} is newer than any that the replaced secret sealed (line ${line}).`);
    }
    if (this.previousId !== null && BigInt(id) < this.previousId) {
      this.find(`Event ${id} and event ${this.previousId} were reordered (line ${line}).`);
    }
    this.previousId = BigInt(id);
    this.report.events++;
    this.report.longestWaitMs = Math.max(this.report.longestWaitMs, this.sealedAt - Date.parse(at) || 0);
  }

  async seal(given: z.infer<typeof SealLine>, line: number): Promise<void> {
    const seal = await openSeal(given.seal, this.keys);
    const hashes = Buffer.from(given.hashes, "base64");
    if (!seal) return this.find(`The seal on line ${line} was not signed by these keys.`);
    if (isPastItsKey(seal))
      return this.find(`Seal ${seal.number} was signed with a secret after it was replaced (line ${line}).`);
    if (digest(hashes) !== seal.digest)
      return this.find(`The hashes of seal ${seal.number} were changed (line ${line}).`);
    const before = this.report.lastSeal;
    if (before && seal.number <= before.number) {
      return this.find(`Seal ${seal.number} is repeated or out of order (line ${line}).`);
    }
    this.checkLink(before, seal);
    if (seal.number === this.checkpoint?.number && seal.token !== this.checkpoint.token) {
      this.find(`Seal ${seal.number} is not the checkpoint's: the log was rewritten and sealed again.`);
    }
    this.closeBatch();
    this.expected = unpackHashes(hashes);
    this.report.lastSeal = seal;
    this.sealedAt = Date.parse(seal.sealed_at);
  }

  async names({ names, signature }: z.infer<typeof NamesLine>, line: number): Promise<void> {
    const signed = await openSigned(signature, NAMES_TYPE, this.keys);
    if (signed?.payload !== JSON.stringify(namesClaims(names)))
      this.find(`The names on line ${line} were changed, or were not signed by these keys.`);
    if (signed?.retired) this.hasRetiredNames = true;
  }

  private checkLink(before: Seal | null, seal: Seal): void {
    const due = (before?.number ?? 0) + 1;
    if (seal.number === due) {
      const linked = seal.previous === (before && digest(before.token));
      if (!linked) this.find(`Seal ${seal.number} does not follow from the one before it.`);
      return;
    }
    const seals = span("seal", due, seal.number - 1);
    this.find(
      before
        ? `The chain lacks ${seals}: nothing between event ${before.last_id} and event ${seal.first_id} is verified.`
        : `The head was removed: the chain lacks ${seals}, and nothing before event ${seal.first_id} is verified.`,
    );
    const [low, high] = [BigInt(before?.last_id ?? 0), BigInt(seal.first_id)];
    this.strays = this.strays.filter(({ id }) => BigInt(id) <= low || BigInt(id) >= high);
  }

  private closeBatch(): void {
    for (const [id, hash] of this.expected) this.missing.set(id, hash);
    this.expected.clear();
  }

  /** Only now can an event that was moved be told from one removed and one inserted. */
  finish(): void {
    this.closeBatch();
    const { lastSeal } = this.report;
    if (this.hasRetiredNames && !lastSeal?.retired)
      this.find("The names were signed with a secret after it was replaced.");
    const unsealed: string[] = [];
    for (const { id, line, hash } of this.strays) {
      if (this.missing.get(id) === hash) {
        this.missing.delete(id);
        this.find(`Event ${id} was reordered, away from its seal (line ${line}).`);
      } else if (!lastSeal || BigInt(id) > BigInt(lastSeal.last_id)) unsealed.push(id);
      else this.find(`Event ${id} was inserted (line ${line}).`);
    }
    for (const id of this.missing.keys()) this.find(`Event ${id} was removed.`);
    const [first, last] = [unsealed[0], unsealed.at(-1)];
    if (first && last) this.find(`No seal covers ${span("event", first, last)}: unsealed, so not verified.`);
    if (!lastSeal)
      this.find(
        "The file holds no valid seal. Only the sealed log, from `countersign audit export` or the console's Export, can be verified.",
      );
    if (this.checkpoint && this.checkpoint.number > (lastSeal?.number ?? 0)) {
      this.find(
        `The tail was cut off: the export is sealed up to event ${lastSeal?.last_id ?? 0}, the checkpoint up to event ${this.checkpoint.last_id}.`,
      );
    }
  }
}

/** Checks an export in one pass, holding one batch at a time. Nothing in the export is taken as a key. */
export async function verifyChain(
  lines: AsyncIterable<string> | Iterable<string>,
  keys: LocalJWKSet,
  checkpoint?: Seal,
): Promise<Report> {
  const check = new ChainCheck(keys, checkpoint);
  let number = 0;
  for await (const untrimmed of lines) {
    number++;
    // Also drops a byte order mark.
    const line = untrimmed.trim();
    if (!line) continue;
    const value = parseLine(line);
    const event = EventLine.safeParse(value).data;
    const seal = event ? undefined : SealLine.safeParse(value).data;
    const names = event || seal ? undefined : NamesLine.safeParse(value).data;
    if (event) check.event(event, hashLine(line), number);
    else if (seal) await check.seal(seal, number);
    else if (names) await check.names(names, number);
    else check.find(`Line ${number} is neither an event nor a seal, as JSON in UTF-8.`);
    if (event && claimsPasskeyVote(value)) {
      if (await provesVote(value)) check.report.passkeyVotes++;
      else check.find(`The passkey in event ${event.id} did not sign that approval (line ${number}).`);
    }
    if (check.differences > MAX_DIFFERENCES) {
      check.report.findings.unshift(
        `Stopped at line ${number}: too much differs. What follows takes the file to end there.`,
      );
      break;
    }
  }
  check.finish();
  return check.report;
}
