import type { Metadata } from "next";
import type { ReactNode } from "react";
import { PageFailure } from "@/components/shell/page-failure";

export const metadata: Metadata = { title: "Unavailable" };

/** The launcher serves this in place of any page while the database is away. */
export default function UnavailablePage(): ReactNode {
  return (
    <PageFailure title="The database does not answer">
      No call can be allowed or redeemed meanwhile. Countersign resumes by itself when it is back.
    </PageFailure>
  );
}
