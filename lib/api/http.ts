/** A request as both node:http and fetch can give it, so that the API is written once. */
export interface ApiRequest {
  method: string;
  path: string;
  search: string;
  header(name: string): string | undefined;
  body: AsyncIterable<Uint8Array> | null;
  /** Aborts when the client leaves. */
  signal(): AbortSignal;
}

export interface ApiReply {
  status: number;
  headers: Record<string, string>;
  body: string | AsyncIterable<string> | null;
}
