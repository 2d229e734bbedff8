"use client";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { type ReactNode, useEffect, useState } from "react";
import { ApiError } from "@/components/data/api";

function createQueryClient(): QueryClient {
  return new QueryClient({
    defaultOptions: {
      queries: {
        // The server is often on this machine, where the browser's idea of "offline" means nothing.
        networkMode: "always",
        retry: (failures, error) =>
          failures < 2 && !(error instanceof ApiError && error.problem.status < 500),
      },
      // A decision must fail at once, not wait in a queue and be sent later.
      mutations: { networkMode: "always" },
    },
  });
}

export function Providers({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  // Radix locks scrolling with a style element, which the CSP admits only with this document's nonce.
  useEffect(() => setNonce(document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? ""), []);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
