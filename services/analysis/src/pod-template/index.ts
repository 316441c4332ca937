export { canonicalSpec } from "./canonical.ts";
export { equivalentTemplates } from "./equivalence.ts";
export { podTemplateHash, stepsHash } from "./hash.ts";
export type { ValidationError } from "./validation-error.ts";
export { podShapeErrors, podTemplateError } from "./validation.ts";
