import { isDeepStrictEqual } from "node:util";
import { Background, type Warn } from "./background.js";
import { CountersignError, RequestRefused } from "./errors.js";
import type { Message, Piece } from "./history.js";
import { BATCH_BYTES, RECORDED_BYTES } from "./parts.js";
import { slicesOf } from "./result-text.js";
import type { Transport } from "./transport.js";
import type { NextStep, Principal, Report, ReportedOutcomes, SentPiece } from "./wire.js";

/** What each request says of its thread. */
export interface Heading {
  principal: Principal;
  thread?: string;
  run?: string;
  trigger?: string;
  system: readonly string[];
}

/** What the server has had. */
interface Sent extends Pick<NextStep, "cursor" | "session_id"> {
  messages: Message[];
  found: Piece[];
}

/** Results that never come back in the history are forgotten past this many. */
const AWAITED_RESULTS = 64;
const REPORTS_AT_ONCE = 200;

function isSamePiece(one: Piece, other: Piece): boolean {
  return one.content === other.content && isDeepStrictEqual(one, other);
}

function isSameMessage(one: Message, other: Message | undefined): boolean {
  return (
    one === other || isDeepStrictEqual({ ...one, original: undefined }, { ...other, original: undefined })
  );
}

/** JSON takes at most six bytes for a character, which spares measuring a small piece. */
function mostBytes(piece: SentPiece): number {
  return piece.content.length > 256 * 1024
    ? Buffer.byteLength(JSON.stringify(piece))
    : piece.content.length * 6 + 1024;
}

function toSend({ isJson: json, ...piece }: Piece): SentPiece[] {
  if (mostBytes(piece) <= BATCH_BYTES) return [{ ...piece, json }];
  const slices = slicesOf(piece.content).map((content) => ({ ...piece, content, sliced: true }));
  const length = Buffer.byteLength(piece.content);
  return length > RECORDED_BYTES ? [{ ...(slices[0] as SentPiece), length }] : slices;
}

/** As many batches as it takes, and at least one. */
function inBatches<Item>(
  items: Item[],
  piecesOf: (item: Item) => SentPiece[],
  most = Number.POSITIVE_INFINITY,
): Item[][] {
  const batches: Item[][] = [[]];
  let total = 0;
  for (const item of items) {
    const bytes = piecesOf(item).reduce((sum, piece) => sum + mostBytes(piece), 0);
    total += bytes;
    const { length } = batches.at(-1) as Item[];
    if (length > 0 && (total > BATCH_BYTES || length >= most)) {
      batches.push([]);
      total = bytes;
    }
    batches.at(-1)?.push(item);
  }
  return batches;
}

/** One thread as this process knows it. It spares sending things twice: the server would store them once anyway. */
export class Thread {
  #sent?: Sent;
  /** Results that were reported, and that the history has not shown yet. */
  #awaited: { session_id: string; piece: Piece }[] = [];
  /** Not stored yet. Each request takes them along, so that no call overtakes a result. */
  readonly #reports = new Set<Report>();
  readonly #background: Background;

  constructor(
    private readonly transport: Transport,
    private readonly warn: Warn,
  ) {
    this.#background = new Background(() => this.#flush(), warn);
  }

  /** Submits a call with whatever the server lacks of its thread. */
  async submit(heading: Heading, messages: Message[], found: Piece[], call: object): Promise<NextStep> {
    const sent = this.#sent;
    if (sent?.messages.every((message, index) => isSameMessage(message, messages[index]))) {
      try {
        return await this.#submit(heading, { messages, found }, call, sent);
      } catch (error) {
        if (!(error instanceof RequestRefused && error.problem.reason === "resend")) throw error;
      }
    }
    return this.#submit(heading, { messages, found }, call);
  }

  /** Never rejects: a failed report must not hide the tool's result. */
  async report(outcome: Omit<Report, "pieces">, pieces: Piece[], when: "now" | "soon"): Promise<void> {
    const { session_id } = outcome;
    this.#awaited = [...this.#awaited, ...pieces.map((piece) => ({ session_id, piece }))].slice(
      -AWAITED_RESULTS,
    );
    for (const batch of inBatches(pieces.flatMap(toSend), (piece) => [piece]))
      this.#reports.add({ ...outcome, pieces: batch });
    await this.#background[when]();
  }

  async #submit(
    heading: Heading,
    all: Pick<Sent, "messages" | "found">,
    call: object,
    sent?: Sent,
  ): Promise<NextStep> {
    const shown = new Set<unknown>();
    const isNew = (piece: Piece): boolean => {
      const result = this.#awaited.find(
        (one) => one.session_id === sent?.session_id && isSamePiece(one.piece, piece),
      );
      shown.add(result);
      return !result;
    };
    let cursor = sent?.cursor;
    let messages = all.messages.slice(sent?.messages.length).map(({ role, id, text, calls, pieces }) => ({
      role,
      id,
      text,
      calls,
      pieces: pieces.filter(isNew).flatMap(toSend),
    }));
    let found = all.found
      .filter((piece) => !sent?.found.some((one) => isSamePiece(one, piece)))
      .flatMap(toSend);
    let reports = [...this.#reports];
    const pieces = [...found, ...messages.flatMap((message) => message.pieces)];
    const load = [...pieces, ...reports.flatMap((report) => report.pieces)];
    if (reports.length > REPORTS_AT_ONCE || inBatches(load, (piece) => [piece]).length > 1) {
      await this.#flush();
      messages = messages.map((message) => ({ ...message, pieces: [] }));
      for (const batch of inBatches(pieces, (piece) => [piece])) {
        const body = { ...heading, cursor, messages, found: batch };
        ({ cursor } = await this.transport.request<Sent>("POST", "/threads/history", { body }));
        messages = [];
      }
      [found, reports] = [[], []];
    }
    const body = { ...heading, cursor, messages, found, reports, ...call };
    const step = await this.transport.request<NextStep>("POST", "/threads/calls", { body });
    this.#stored(reports);
    this.#awaited = this.#awaited.filter((one) => !shown.has(one));
    this.#sent = {
      cursor: step.cursor,
      session_id: step.session_id,
      messages: [...all.messages],
      found: [...all.found],
    };
    return step;
  }

  #stored(reports: Report[]): void {
    for (const report of reports) this.#reports.delete(report);
    if (this.#reports.size === 0) this.#background.cancel();
  }

  async #flush(): Promise<void> {
    if (this.#reports.size === 0) return;
    for (const reports of inBatches([...this.#reports], ({ pieces }) => pieces, REPORTS_AT_ONCE)) {
      const { refused } = await this.transport.request<ReportedOutcomes>("POST", "/threads/reports", {
        body: { reports },
      });
      this.#stored(reports);
      for (const { call_id, code, detail } of refused)
        this.warn(new CountersignError(code, `The report of call ${call_id} was refused: ${detail}`));
    }
  }
}
