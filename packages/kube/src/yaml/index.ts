export { parseDocuments, repeatedKeys, type YamlOptions } from "./documents.ts";
export { DATA, decode, plainValue, readValues, valueOf, YamlError } from "./values.ts";
export { kubectlRefusal } from "./refusals.ts";
