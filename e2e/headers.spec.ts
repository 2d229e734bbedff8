import { expect, test } from "./support/fixtures";

test("every page forbids framing and admits scripts by a fresh nonce only", async ({ request }) => {
  const paths = ["/sign-in", "/invitation?token=x", "/keys", "/no-such-page"];
  const nonces = new Set();
  for (const path of paths) {
    const headers = (await request.get(path, { maxRedirects: 0 })).headers();
    const policy = headers["content-security-policy"];
    expect(headers).toMatchObject({
      "x-frame-options": "DENY",
      "x-content-type-options": "nosniff",
      "referrer-policy": "same-origin",
    });
    expect(headers["x-powered-by"]).toBeUndefined();
    expect(policy).toContain("default-src 'none'");
    expect(policy).toContain("frame-ancestors 'none'");
    expect(policy).not.toContain("unsafe");
    nonces.add(policy.match(/script-src 'nonce-([^']+)'/)[1]);
  }
  expect(nonces.size).toBe(paths.length);
});

test("an unknown address gets the not-found page", async ({ page }) => {
  expect((await page.goto("/no-such-page")).status()).toBe(404);
  await expect(page.getByRole("link", { name: "Go to the inbox" })).toBeVisible();
});
