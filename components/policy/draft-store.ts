import { useMemo, useSyncExternalStore } from "react";
import type { Policy } from "@/lib/core/schema/policy";

export interface StoredDraft {
  /** The saved policy that the edits started from. */
  base: Policy;
  policy: Policy;
  /** The document as it was typed. While it is `unreadable`, `policy` is its last readable state. */
  yaml?: { text: string; unreadable: boolean };
}

const listeners = new Set<() => void>();
// Holds the draft also when the browser's storage is full.
const texts = new Map<string, string | null>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function read(key: string): string | null {
  if (!texts.has(key)) texts.set(key, sessionStorage.getItem(key));
  return texts.get(key) ?? null;
}

function write(key: string, draft: StoredDraft | null): void {
  const text = draft && JSON.stringify(draft);
  texts.set(key, text);
  for (const listener of listeners) listener();
  sessionStorage.removeItem(key);
  try {
    if (text) sessionStorage.setItem(key, text);
  } catch {
    // Too large to outlive a reload, before which the browser warns.
  }
}

/** One person's draft in this browser tab. */
export function useStoredDraft(personId: string): [StoredDraft | null, (draft: StoredDraft | null) => void] {
  const key = `policy-draft:${personId}`;
  const text = useSyncExternalStore(
    subscribe,
    () => read(key),
    () => null,
  );
  return [useMemo(() => (text ? JSON.parse(text) : null), [text]), (draft) => write(key, draft)];
}
