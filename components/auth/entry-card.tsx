import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";

interface EntryCardProps {
  step?: string;
  title: string;
  description: ReactNode;
  children?: ReactNode;
}

export function EntryCard({ step, title, description, children }: EntryCardProps): ReactNode {
  return (
    <Card className="flex flex-col gap-5 p-6 sm:p-8">
      <div>
        {step && <p className="mb-1 text-xs font-medium text-accent">{step}</p>}
        <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
        <p className="mt-1 text-muted">{description}</p>
      </div>
      {children}
    </Card>
  );
}
