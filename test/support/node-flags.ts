/**
 * Node.js optimises only the very hottest WebAssembly. By default it spends a third of a server's start on
 * optimising PGlite and Prisma, which a test is too short to gain from.
 */
export const QUICK_START = "--wasm-tiering-budget=500000000";
