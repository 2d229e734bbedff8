"use client";

import type { ReactNode } from "react";
import { useLiveQuery, usePolicy } from "@/components/data/queries";
import { Card, Section } from "@/components/ui/card";
import { Loaded } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import type { DataTotals } from "@/lib/core/schema/data-protection";
import { BuiltInDetectors } from "./built-in-detectors";
import { Exemptions } from "./exemptions";
import { OwnPatterns } from "./own-patterns";

function Totals({ days, stopped, released, waiting }: DataTotals): ReactNode {
  return (
    <Section title={`Bytes in the last ${days} days`}>
      <Card>
        <dl className="grid grid-cols-3 divide-x">
          {Object.entries({ Stopped: stopped, Released: released, Waiting: waiting }).map(([name, bytes]) => (
            <div key={name} className="p-4">
              <dt className="text-muted">{name}</dt>
              <dd className="text-xl font-semibold tabular-nums">{bytes.toLocaleString("en")}</dd>
            </div>
          ))}
        </dl>
      </Card>
    </Section>
  );
}

export function DataProtectionScreen(): ReactNode {
  // Not on every call: the sum reads a month of them.
  const totals = useLiveQuery<DataTotals>("control", "/data-protection/totals");
  return (
    <Page
      title="Data protection"
      description="What may not leave in a call's arguments, even encoded. Every tool is checked, unless it is internal."
    >
      <Loaded query={totals}>{(current) => <Totals {...current} />}</Loaded>
      <BuiltInDetectors />
      <Loaded query={usePolicy()}>
        {(current) => (
          <>
            <OwnPatterns {...current} />
            <Exemptions {...current} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
