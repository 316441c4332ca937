export { SANDBOX_TOOLS } from "./cluster/plan.ts";
export { readSandbox, type Sandbox } from "./cluster/read.ts";
export { ensureTools, ToolUnavailableError } from "./tools/ensure.ts";
export { graphiteParts, motoPython, NODE_TOOLS, nodeParts } from "./tools/trees.ts";
