import { NextRequest } from "next/server";
import NextAuth from "next-auth";
import { authOptions } from "@/lib/server/auth/next-auth-options";
import { readSignInForm } from "@/lib/server/start/fetch-adapter";
import { getRuntime } from "@/lib/server/start/start-runtime";

interface Context {
  params: Promise<{ nextauth: string[] }>;
}

async function handleAuth(request: NextRequest, context: Context): Promise<Response> {
  return NextAuth(request, context, authOptions(await getRuntime()));
}

export async function POST(request: NextRequest, context: Context): Promise<Response> {
  const body = await readSignInForm(request);
  if (typeof body !== "string") return body;
  return handleAuth(
    new NextRequest(request.url, { method: "POST", headers: request.headers, body }),
    context,
  );
}

export { handleAuth as GET };
