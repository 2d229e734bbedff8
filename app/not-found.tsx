import { Compass } from "lucide-react";
import type { ReactNode } from "react";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";

export default function NotFound(): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center">
      <EmptyState
        icon={Compass}
        title="Page not found"
        action={<ButtonLink href="/">Go to the inbox</ButtonLink>}
      >
        There is nothing at this address. The link may have been cut short.
      </EmptyState>
    </main>
  );
}
