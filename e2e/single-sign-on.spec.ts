import { spawnSync } from "node:child_process";
import { rm } from "node:fs/promises";
import { expect, test } from "@playwright/test";
import { freePort } from "@/scripts/lib/free-port";
import { freshEmbedded } from "@/test/support/database";
import { PROCESS_ADMIN, signInWithPassword, spawnServer } from "@/test/support/process";
import { startProvider } from "./support/oidc-provider";

test("with passwords off, the provider lets in only the right people, and recovery works without it", async ({
  page,
}) => {
  const PORT = String(await freePort());
  const url = `http://127.0.0.1:${PORT}`;
  const { dataDir } = await freshEmbedded();
  const provider = await startProvider(url);
  const env = {
    ...provider.env,
    PORT,
    COUNTERSIGN_PASSWORDS: "off",
    COUNTERSIGN_OIDC_DOMAIN: "work.example",
    COUNTERSIGN_OIDC_ROLE: "auditor",
  };
  let server = await spawnServer({ dataDir }, env);
  const me = async () => (await page.request.get(`${url}/api/v1/me`)).json();
  const send = (method, route, data) =>
    page.request.fetch(`${url}/api/v1${route}`, { method, data, headers: { origin: url } });
  const recover = () =>
    spawnSync(process.execPath, ["dist/countersign.js", "admin", "recover", "Rescue@Example.com"], {
      env: { COUNTERSIGN_DATA_DIR: dataDir, COUNTERSIGN_URL: url },
      encoding: "utf8",
    });
  async function arrive(sub, email, flags = { email_verified: true }) {
    provider.arriveAs({ sub, email, ...flags });
    // An open console would notice the lost cookie and leave for the sign-in page, cutting off the next step.
    await page.goto("about:blank");
    await page.context().clearCookies();
    await page.goto(`${url}/history`);
    await page.getByRole("button", { name: "Continue with single sign-on" }).click();
    await page.waitForURL((at) => at.pathname === "/history" || at.searchParams.has("error"));
  }
  async function expectRefusal(words) {
    await expect(page.getByRole("main").getByRole("alert")).toContainText(words);
    expect(new URL(page.url()).searchParams.get("callbackUrl")).toBe(`${url}/history`);
    expect((await me()).status).toBe(401);
  }

  try {
    await server.ready();
    await expect(signInWithPassword(url)).rejects.toThrow("Sign-in failed");
    await arrive("1", PROCESS_ADMIN.email, { email_verified: false });
    await expectRefusal("verified");
    await expect(page.getByLabel("Password")).toHaveCount(0);
    await arrive("2", "member@work.example", { email_verified: true, hd: "other.example" });
    await expectRefusal("no account");
    // As Microsoft Entra does it: the flag is in the ID token, and userinfo has the address alone.
    await arrive("2", "member@work.example", { inIdToken: { email: "member@work.example", xms_edov: true } });
    const member = await me();
    expect(member.role).toBe("auditor");

    await arrive("1", PROCESS_ADMIN.email);
    await expect(page).toHaveURL(`${url}/history`);
    const guest = { email: "guest@example.com", name: "Guest", role: "reviewer" };
    expect((await send("POST", "/users", { ...guest, password: PROCESS_ADMIN.password })).status()).toBe(403);
    await send("POST", "/users", guest);
    await send("PATCH", `/users/${member.id}`, { disabled: true });
    await arrive("3", guest.email);
    expect(await me()).toMatchObject(guest);
    await arrive("2", "renamed@work.example");
    await expectRefusal("disabled");

    expect(recover().stderr).toContain("Stop the server first");
    await server.stop();
    provider.stop();
    const link = recover().stdout.match(/http\S+/)[0];
    server = await spawnServer({ dataDir }, env);
    await server.ready();
    await page.goto(link);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.waitForURL(`${url}/`);
    expect(await me()).toMatchObject({ email: "rescue@example.com", role: "admin" });
    await page.goto(link);
    await expect(page.getByText("used or expired")).toBeVisible();
  } finally {
    provider.stop();
    await server.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
});
