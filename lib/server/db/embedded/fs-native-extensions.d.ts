// Pinned to 1.5.1, which ships no types: 1.6.0 crashes Node 20 as it loads.
declare module "fs-native-extensions" {
  /** Takes an exclusive lock on the open file, or returns false if someone else holds one. */
  export function tryLock(descriptor: number): boolean;
  /** Resolves once the exclusive lock is ours. */
  export function waitForLock(descriptor: number): Promise<void>;
}
