import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packageRoot } from "@/lib/shared/package-root";
import { readSettings, Variables } from "./settings";

test("defaults are loopback, with data outside the working folder", () => {
  const settings = readSettings({
    HOSTNAME: "container-7",
    PORT: "",
    DATABASE_URL: "  ",
    COUNTERSIGN_URL: '""',
  });
  expect(settings).toEqual({
    passwords: true,
    port: 3000,
    host: "127.0.0.1",
    url: "http://localhost:3000",
    dataDir: expect.stringContaining("countersign"),
    rateLimit: 20_000,
  });
  expect(path.relative(process.cwd(), settings.dataDir)).toMatch(/^\.\./);
});

test.each([
  [{ PORT: " 8080\r" }, { port: 8080, url: "http://localhost:8080" }],
  [{ PORT: '"80"' }, { port: 80, url: "http://localhost" }],
  [{ HOST: "[::1]" }, { host: "::1" }],
  [{ HOST: "0.0.0.0" }, { host: "0.0.0.0" }],
  [{ COUNTERSIGN_URL: "HTTPS://Approve.Example.com:443/" }, { url: "https://approve.example.com" }],
  [{ COUNTERSIGN_DATA_DIR: "~/my data/" }, { dataDir: path.join(homedir(), "my data") }],
  [{ COUNTERSIGN_DATA_DIR: "data" }, { dataDir: path.resolve("data") }],
  [{ COUNTERSIGN_RATE_LIMIT: "0" }, { rateLimit: 0 }],
  [{ COUNTERSIGN_RATE_LIMIT: "5,000" }, { rateLimit: 5000 }],
  [{ COUNTERSIGN_SECRET: "abc\n" }, { secret: "abc" }],
  [
    { DATABASE_URL: "postgres://a:p@ss@db/app?user=a@b" },
    { databaseUrl: "postgres://a:p@ss@db/app?user=a@b" },
  ],
  [{ DATABASE_URL: "'postgres://db/app?schema=public'" }, { databaseUrl: "postgres://db/app?schema=public" }],
  [
    { COUNTERSIGN_ADMIN_EMAIL: " Admin@Example.com ", COUNTERSIGN_ADMIN_PASSWORD: ' "as typed" \r' },
    { admin: { email: "admin@example.com", password: ' "as typed" ' } },
  ],
])("reads %j", (env, expected) => {
  expect(readSettings(env)).toMatchObject(expected);
});

test.each([
  ["PORT", "http"],
  ["PORT", "0"],
  ["PORT", "65536"],
  ["PORT", "0x50"],
  ["HOST", "localhost:3000"],
  ["COUNTERSIGN_URL", "example.com"],
  ["COUNTERSIGN_URL", "localhost:3000"],
  ["COUNTERSIGN_URL", "https://example.com/console"],
  ["COUNTERSIGN_URL", "https://user:hunter2@example.com"],
  ["COUNTERSIGN_RATE_LIMIT", "-1"],
  ["COUNTERSIGN_RATE_LIMIT", "1,5"],
  ["DATABASE_URL", "mysql://user:hunter2@db/app"],
  ["DATABASE_URL", "postgres://user:hunter2@db/app?schema=other"],
  ["DATABASE_URL", "postgres://user:hunter2@x#1@db/app"],
  ["DATABASE_URL", "postgres://user:12/hunter2@db/app"],
  ["DATABASE_URL", "postgres://user:12?hunter2@db/app"],
  ["COUNTERSIGN_ADMIN_EMAIL", "admin"],
  ["COUNTERSIGN_ADMIN_EMAIL", "admin@example.com"],
  ["COUNTERSIGN_ADMIN_PASSWORD", "hunter2"],
])("refuses %s=%s by name, without repeating a password", (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(
    expect.objectContaining({ name: "StartupError", message: expect.stringContaining(name) }),
  );
  expect(() => readSettings({ [name]: value })).not.toThrow("hunter2");
});

test("compose.yaml passes on every setting that the image does not fix", () => {
  const { environment } = parse(readFileSync(path.join(packageRoot(), "compose.yaml"), "utf8")).services
    .countersign;
  const left = Variables.keyof().options.filter((name) => !(name in environment));
  expect(left).toEqual(["PORT", "HOST", "COUNTERSIGN_DATA_DIR"]);
});
