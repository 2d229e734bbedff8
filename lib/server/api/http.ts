/** A request as both node:http and fetch can give it, so that the API is written once. */
export interface ApiRequest {
  method: string;
  path: string;
  search: string;
  header(name: string): string | undefined;
  /** Resolves at the end of the body. If `take` throws, so does this, and the rest is dropped. */
  readBody(take: (chunk: Uint8Array) => void): Promise<void>;
  /** Aborts when the client leaves. */
  signal(): AbortSignal;
}

export interface ApiReply {
  status: number;
  headers: Record<string, string>;
  body: string | AsyncIterable<string> | null;
}
