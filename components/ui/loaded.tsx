import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./button";
import { ErrorNotice } from "./notice";
import { Steady } from "./steady";

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null };
  /** Keeps the data as it is while a dialog inside is open. */
  steady?: boolean;
  children: (data: Data) => ReactNode;
}

/** Shows a query's data, or a placeholder, or why it failed. */
export function Loaded<Data>({ query, steady, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined)
    return steady ? <Steady value={query.data}>{children}</Steady> : children(query.data);
  if (query.error) return <ErrorNotice error={query.error} />;
  return (
    <div role="status" aria-label="Loading" className="h-40 rounded-lg bg-sunken motion-safe:animate-pulse" />
  );
}

export function LoadMore({ query }: { query: UseInfiniteQueryResult<unknown> }): ReactNode {
  return (
    query.hasNextPage && (
      <Button className="self-center" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        Show more
      </Button>
    )
  );
}
