import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ReviewScreen } from "@/components/review/review-screen";

export const metadata: Metadata = { title: "Review" };

export default async function ReviewPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  const { id } = await params;
  return <ReviewScreen key={id} callId={id} />;
}
