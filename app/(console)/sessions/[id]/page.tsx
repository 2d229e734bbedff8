import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TimelineScreen } from "@/components/timeline/timeline-screen";

export const metadata: Metadata = { title: "Session" };

export default async function SessionPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  const { id } = await params;
  return <TimelineScreen key={id} sessionId={id} />;
}
