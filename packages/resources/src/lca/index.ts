export * from "./kinds.ts";
export * from "./names.ts";
export type * from "./schemas.ts";
export * from "./tool.ts";
