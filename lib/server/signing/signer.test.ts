import * as fc from "fast-check";
import { importJWK, jwtVerify } from "jose";
import { expect, test } from "vitest";
import { publicKeyOf, signClaims, verifyClaims } from "./signer";

const SECRET = "test".repeat(8);
const claims = { iss: "x", call_id: "c", session_id: "s", tool: "é", args_digest: "d", iat: 1, exp: 2 ** 32 };
const token = signClaims(SECRET, "first", claims);

test("a standard JWT library accepts a confirmation under the published key", async () => {
  const key = await importJWK({ kty: "OKP", crv: "Ed25519", x: publicKeyOf(SECRET, "first") }, "EdDSA");
  expect((await jwtVerify(token, key)).payload).toEqual(claims);
});

test("only a listed key of the same secret verifies it", () => {
  expect(verifyClaims(SECRET, ["second", "first"], token)).toEqual({ ...claims, kid: "first" });
  expect(verifyClaims(SECRET, ["second"], token)).toBeNull();
  expect(verifyClaims("other".repeat(8), ["first"], token)).toBeNull();
});

test("no edit of its text verifies", async () => {
  const piece = fc.oneof(fc.constantFrom(".", "=", " ", "A", "\ud800"), fc.string({ unit: "binary" }));
  await fc.assert(
    fc.property(fc.nat(token.length), fc.nat(3), piece, (at, cut, added) => {
      const edited = token.slice(0, at) + added + token.slice(at + cut);
      expect(verifyClaims(SECRET, ["first"], edited) !== null).toBe(edited === token);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
