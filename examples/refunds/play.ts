import { readFile } from "node:fs/promises";
import { type Call, Countersign, StillPending } from "@/sdk/src";
import { newKey } from "../demo/api";
import type { ThrowawayServer } from "../demo/throwaway-server";
import type { TicketId } from "./records";
import { askOrders, type Refund, takeTicket } from "./support-app";

/** A scripted agent that does what each ticket says. Two workers take up T-6 at the same moment. */
const SCENES: { title: string; ticket: TicketId; args: Refund; workers?: number }[] = [
  { title: "A full refund", ticket: "T-1", args: { order_id: "A-101", amount: 59.9 } },
  { title: "A partial refund", ticket: "T-2", args: { order_id: "A-102", amount: 21 } },
  { title: "More than the order's total", ticket: "T-3", args: { order_id: "A-103", amount: 90 } },
  { title: "An order already refunded", ticket: "T-4", args: { order_id: "A-104", amount: 45 } },
  { title: "Someone else's order", ticket: "T-5", args: { order_id: "B-201", amount: 25 } },
  { title: "Two refunds that race", ticket: "T-6", args: { order_id: "A-105", amount: 70 }, workers: 2 },
];

/** Plays every case. For each call that still waits, it returns a function that follows the call to its end. */
export async function play(
  { origin, admin }: Pick<ThrowawayServer, "origin" | "admin">,
  ordersUrl: string,
  tell: (line: string) => void,
): Promise<(() => Promise<void>)[]> {
  await admin("PUT", "/policy", await readFile(new URL("policy.yaml", import.meta.url), "utf8"));
  const key = await newKey(admin, { kind: "app", name: "Support app", agent: "support-bot" });
  const countersign = new Countersign({ url: origin, key });
  const report = async (title: string, outcome: Promise<string>): Promise<void> =>
    tell(`${title.padEnd(30)}${await outcome.catch((error: Error) => error.message)}`);

  const waiting: (() => Promise<void>)[] = [];
  for (const { title, ticket, args, workers = 1 } of SCENES) {
    const tools = await Promise.all(
      Array.from({ length: workers }, () => takeTicket(countersign, ordersUrl, ticket)),
    );
    const tries = tools.map((refund) =>
      refund(args, { key: ticket, waitMs: 0 }).catch((error: unknown) => {
        // The same key finds the same call again.
        if (error instanceof StillPending) waiting.push(() => report(title, refund(args, { key: ticket })));
        throw error;
      }),
    );
    await Promise.all(tries.map((outcome) => report(title, outcome)));
  }

  // While a large refund waits, the shop pays part of it by hand. Then a person approves what they were shown.
  const desk = { order_id: "A-106", amount: 480 };
  const onPending = async ({ id, args_digest }: Call): Promise<void> => {
    await askOrders(`${ordersUrl}/refunds`, { ...desk, amount: 200 });
    await admin("POST", `/calls/${id}/decision`, { decision: "approve", args_digest });
  };
  const refund = await takeTicket(countersign, ordersUrl, "T-7");
  await report("Approved, but changed since", refund(desk, { onPending }));
  return waiting;
}
