"use client";

import type { ReactNode } from "react";
import { PageFailure } from "@/components/shell/page-failure";

export default function ErrorPage({ error }: { error: Error & { digest?: string } }): ReactNode {
  return (
    <PageFailure title="This page could not be shown">
      Calls that wait for a person stay held.
      {error.digest && ` The server's log has the cause under ${error.digest}.`}
    </PageFailure>
  );
}
