import { History, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { EmptyState } from "@/components/ui/empty-state";
import { FirstCall } from "./first-call";

/** What tells the inbox from the history. In the choices, "" is the default. */
export interface View {
  title: string;
  description: string;
  label: string;
  /** The statuses listed when no filter narrows them. */
  status: string;
  statuses?: Record<string, string>;
  sorts: Record<string, string>;
  empty: ReactNode;
}

export const WAITING_TOO = "pending,approved,denied,expired,cancelled,redeemed";

const SORTS = { "": "Newest first", risk: "Highest risk" };

export const VIEWS = {
  inbox: {
    title: "Inbox",
    description: "A held call runs only after a person approves it.",
    label: "Waiting calls",
    status: "pending",
    sorts: { ...SORTS, expires: "Least time left" },
    empty: (
      <>
        <EmptyState icon={Inbox} title="Nothing is waiting">
          A call that needs a person appears here the moment an agent submits it.
        </EmptyState>
        <FirstCall />
      </>
    ),
  },
  history: {
    title: "History",
    description: "Every call that a person or the policy has decided, or that lapsed.",
    label: "Past calls",
    status: "approved,denied,expired,cancelled,redeemed",
    statuses: {
      "": "Any status",
      [WAITING_TOO]: "Waiting too",
      redeemed: "Redeemed",
      approved: "Approved",
      denied: "Denied",
      expired: "Expired",
      cancelled: "Cancelled",
    },
    sorts: SORTS,
    empty: (
      <EmptyState icon={History} title="No history yet">
        Calls are listed here once a person or the policy has decided them.
      </EmptyState>
    ),
  },
} satisfies Record<string, View>;
