import { readdir, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { emptyFolder } from "@/test/support/database";
import { loadSecret } from "./secret";

async function newFolder() {
  const { dataDir, dispose } = await emptyFolder();
  onTestFinished(dispose);
  return dataDir;
}

test("racing starts agree on one secret that only its owner can read", async () => {
  const dataDir = path.join(await newFolder(), "new", "data");
  const secrets = await Promise.all(Array.from({ length: 10 }, () => loadSecret({ dataDir })));
  expect(new Set([...secrets, await loadSecret({ dataDir })]).size).toBe(1);
  expect(await readdir(dataDir)).toEqual(["secret"]);
  expect((await stat(dataDir)).mode & 0o777).toBe(0o700);
  expect((await stat(path.join(dataDir, "secret"))).mode & 0o777).toBe(0o600);
  expect(await loadSecret({ dataDir: await newFolder() })).not.toBe(secrets[0]);
});

test("a given secret is used, and never written", async () => {
  const dataDir = await newFolder();
  expect(await loadSecret({ dataDir, secret: "s".repeat(32) })).toBe("s".repeat(32));
  expect(await readdir(dataDir)).toEqual([]);
});

test("a short secret, or none with DATABASE_URL, is refused", async () => {
  const dataDir = await newFolder();
  await expect(loadSecret({ dataDir, secret: "s".repeat(31) })).rejects.toThrow(/COUNTERSIGN_SECRET.*32/);
  await expect(loadSecret({ dataDir, databaseUrl: "postgres://db/app" })).rejects.toThrow(
    "needs COUNTERSIGN_SECRET",
  );
});

test("a file saved again by an editor gives the same secret, and an emptied one is not replaced", async () => {
  const dataDir = await newFolder();
  const secret = await loadSecret({ dataDir });
  await writeFile(path.join(dataDir, "secret"), `\uFEFF${secret} \r\n\r\n`);
  expect(await loadSecret({ dataDir })).toBe(secret);
  await writeFile(path.join(dataDir, "secret"), "");
  await expect(loadSecret({ dataDir })).rejects.toThrow("is damaged");
});

test("a data folder that cannot be made names the setting", async () => {
  const file = path.join(await newFolder(), "file");
  await writeFile(file, "");
  await expect(loadSecret({ dataDir: file })).rejects.toThrow("COUNTERSIGN_DATA_DIR");
});
