import type { NextRequest } from "next/server";
import NextAuth from "next-auth";
import { authOptions } from "@/lib/server/auth/next-auth-options";
import { getRuntime } from "@/lib/server/start/start-runtime";

async function handleAuth(
  request: NextRequest,
  context: { params: Promise<{ nextauth: string[] }> },
): Promise<Response> {
  return NextAuth(request, context, authOptions(await getRuntime()));
}

export { handleAuth as GET, handleAuth as POST };
