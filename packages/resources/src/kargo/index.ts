export type * from "./freight.ts";
export * from "./kinds.ts";
export * from "./names.ts";
export type * from "./project.ts";
export type * from "./promotion.ts";
export * from "./roles.ts";
export type * from "./stage.ts";
export type * from "./warehouse.ts";
export * from "./tool.ts";
