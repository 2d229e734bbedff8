import type { Problem } from "@/lib/core/schema/common";
import type { CreatedKey } from "@/lib/core/schema/key";

/** Sends one request to the REST API. A string body is YAML; any other is JSON. */
export type Api = <Answer>(method: string, path: string, body?: object | string) => Promise<Answer>;

export class Refused extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export function apiWithKey(origin: string, key: string): Api {
  return apiWithHeaders(origin, { authorization: `Bearer ${key}` });
}

/** Signs in the way a browser does. */
export async function apiAsPerson(origin: string, login: { email: string; password: string }): Promise<Api> {
  const form = await fetch(`${origin}/api/auth/csrf`);
  const { csrfToken } = (await form.json()) as { csrfToken: string };
  const signedIn = await fetch(`${origin}/api/auth/callback/credentials`, {
    method: "POST",
    redirect: "manual",
    headers: { origin, cookie: cookiesOf(form) },
    body: new URLSearchParams({ ...login, csrfToken }),
  });
  return apiWithHeaders(origin, { origin, cookie: cookiesOf(signedIn) });
}

export async function newKey(admin: Api, key: object): Promise<string> {
  return (await admin<CreatedKey>("POST", "/keys", key)).key;
}

function apiWithHeaders(origin: string, headers: Record<string, string>): Api {
  return async <Answer>(method: string, path: string, body?: object | string): Promise<Answer> => {
    const isYaml = typeof body === "string";
    const response = await fetch(`${origin}/api/v1${path}`, {
      method,
      headers: { ...headers, "content-type": isYaml ? "application/yaml" : "application/json" },
      body: isYaml ? body : JSON.stringify(body),
    });
    if (!response.ok) throw new Refused((await response.json()) as Problem);
    return (await response.json()) as Answer;
  };
}

function cookiesOf(response: Response): string {
  return response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}
