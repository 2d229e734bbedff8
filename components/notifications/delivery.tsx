import { type ReactNode, useEffect } from "react";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { RelativeTime } from "@/components/ui/time";
import type { DeliveryState, TestResult } from "@/lib/core/schema/notify";

interface DeliveryProps {
  state: DeliveryState;
  testPath: string;
  /** Buttons that follow the test's. */
  children: ReactNode;
}

/** The foot of a destination's card: how delivery is going, and a way to try it. */
export function Delivery({ state, testPath, children }: DeliveryProps): ReactNode {
  const { last_error, last_delivered_at, queued } = state;
  const test = useChange("control", () => api<TestResult>(testPath, { method: "POST" }));
  // A test's result stands only until the destination fails or recovers.
  const isOutdated = test.isSuccess && test.data.error !== last_error;
  useEffect(() => {
    if (isOutdated) test.reset();
  });
  const result = isOutdated ? undefined : test.data;
  return (
    <div className="flex flex-col gap-2 border-t px-4 py-2.5">
      <ErrorNotice error={test.error} />
      {last_error && (
        <Notice tone="danger" role="alert" title={result ? "The test failed" : "Last delivery error"}>
          <OutsideText>{last_error}</OutsideText>
        </Notice>
      )}
      {result?.ok && (
        <Notice tone="success" role="status">
          The test was delivered.
        </Notice>
      )}
      <div className="flex flex-wrap items-center justify-between gap-2">
        <p className="text-xs text-muted">
          {last_delivered_at ? (
            <>
              Last delivered <RelativeTime at={last_delivered_at} />
            </>
          ) : (
            "Nothing delivered yet"
          )}
          {queued > 0 && ` · ${queued} waiting`}
        </p>
        <div className="flex gap-1.5">
          <Button size="small" busy={test.isPending} onClick={() => test.mutate()}>
            Send a test
          </Button>
          {children}
        </div>
      </div>
    </div>
  );
}
