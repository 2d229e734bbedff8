/** How the proxy tells the signed-in layout which page was asked for. */
export const REQUESTED_PATH_HEADER = "x-countersign-path";

const STAND_IN_ORIGIN = "https://countersign.invalid";

/** The page to open after sign-in: always a path on this server. */
export function returnPath(requested: unknown): string {
  if (typeof requested !== "string" || !URL.canParse(requested, STAND_IN_ORIGIN)) return "/";
  const { origin, pathname, search } = new URL(requested, STAND_IN_ORIGIN);
  // "/.//host" parses to the path "//host", which a browser would read as another site.
  return origin === STAND_IN_ORIGIN && /^\/(?!\/)/.test(pathname) ? pathname + search : "/";
}

export function signInPath(requested: string): string {
  return requested === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ callbackUrl: requested })}`;
}
