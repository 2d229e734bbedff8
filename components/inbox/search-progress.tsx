import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { formatMoment } from "@/components/ui/format-time";
import { ErrorNotice } from "@/components/ui/notice";
import type { CallSearch } from "./use-call-search";

export function SearchProgress({ search }: { search: CallSearch }): ReactNode {
  if (!search.hasMore) return null;
  return (
    <div className="flex flex-col items-center gap-2">
      {search.error && <ErrorNotice error={search.error} />}
      {search.searchedTo && (
        <p className="text-muted">
          {search.isSearching ? "Searching. Looked" : "Looked"} back to {formatMoment(search.searchedTo)}.
        </p>
      )}
      <Button busy={search.isSearching} onClick={search.more}>
        Show more
      </Button>
    </div>
  );
}
