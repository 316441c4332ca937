export { loadTemplates, type Templates } from "./load.ts";
export { itemsReachedBy, type MergeRequest, mergeTemplates, TemplateError } from "./merge.ts";
export { endlessMetric } from "./resolve.ts";
