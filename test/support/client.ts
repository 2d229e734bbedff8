// biome-ignore lint/suspicious/noExplicitAny: tests assert on whatever came over the wire
export type Answer = { status: number; body: any; headers: Headers };

/** One credential's view of a server. `headers` carry the key or the cookie. */
export class Client {
  constructor(
    readonly url: string,
    readonly headers: Record<string, string> = {},
  ) {}

  static bearer(url: string, credential: string) {
    return new Client(url, { authorization: `Bearer ${credential}` });
  }

  static cookie(url: string, cookie: string, origin = url) {
    return new Client(url, { cookie, origin });
  }

  /** The same credential at another replica, or after a restart on another port. */
  at(url: string) {
    return new Client(url, this.headers);
  }

  /** `path` is under /api/v1. A string or bytes are sent as they are, anything else as JSON. */
  async send(
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<Answer> {
    const isRaw = typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { "content-type": "application/json", ...this.headers, ...headers },
      body: isRaw ? (body as BodyInit) : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = /[/+]json/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, body: isJson ? JSON.parse(text) : text, headers: response.headers };
  }

  get(path: string) {
    return this.send("GET", path);
  }

  post(path: string, body?: unknown, headers?: Record<string, string>) {
    return this.send("POST", path, body, headers);
  }

  put(path: string, body?: unknown, headers?: Record<string, string>) {
    return this.send("PUT", path, body, headers);
  }

  delete(path: string) {
    return this.send("DELETE", path);
  }
}

/** The body of an answer that has to be a success. */
export async function ok(answer: Promise<Answer>) {
  const { status, body } = await answer;
  if (status >= 300) throw new Error(`Expected a success, got ${status}: ${JSON.stringify(body)}`);
  return body;
}
