import { expect, test } from "vitest";
import { ENDPOINTS } from "./endpoints";
import { openApiDocument } from "./openapi";

test("each operation has an id of its own, which a client can use as a method's name", () => {
  const { paths } = openApiDocument(ENDPOINTS, "https://example.com");
  const ids = Object.values(paths).flatMap((path) => Object.values(path).map((one) => one.operationId));
  expect(new Set(ids).size).toBe(ENDPOINTS.length);
  for (const id of ids) expect(id).toMatch(/^[a-z][A-Za-z]+$/);
});
