export interface Detector {
  id: string;
  /** Completes “The argument holds …”. */
  finds: string;
  action: "deny" | "ask";
}

/** Hears of a find: the stretch of the text that hides all of it, and how many bytes of secret it counts as. */
export type Found = (start: number, end: number, bytes: number, isUnsure?: boolean) => void;

export const BUILT_IN = {
  credential: { id: "credential", finds: "a credential", action: "deny" },
  private_key: { id: "private_key", finds: "a private key", action: "deny" },
  card: { id: "card", finds: "a card number", action: "deny" },
  kr_rrn: { id: "kr_rrn", finds: "a Korean resident registration number", action: "deny" },
  us_ssn: { id: "us_ssn", finds: "a US social security number", action: "deny" },
  restricted: { id: "restricted", finds: "text from a restricted part", action: "deny" },
  confidential: { id: "confidential", finds: "text from a confidential part", action: "ask" },
} satisfies Record<string, Detector>;

/** What a detector finds where it cannot tell a secret from a stand-in. It has the same id, and so the same exemptions. */
export const UNSURE = {
  credential: { id: "credential", finds: "what may be a credential", action: "ask" },
  private_key: { id: "private_key", finds: "what may be a piece of a private key", action: "ask" },
} satisfies Record<string, Detector>;

export type BuiltIn = keyof typeof BUILT_IN;
