export { evaluateBare } from "./bare.ts";
export { projectEnvironment } from "./environment.ts";
export { freightFunctions } from "./freight.ts";
export { untilRead } from "./reads.ts";
export { renderTemplate, withVars } from "./template.ts";
export { withVariables } from "./variables.ts";
