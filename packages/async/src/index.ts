export * from "./errors.ts";
export * from "./fair-queue.ts";
export * from "./retry.ts";
export * from "./timing.ts";
export * from "./token-bucket.ts";
