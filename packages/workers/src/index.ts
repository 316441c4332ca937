export { type Owner, WorkerPool, type Workers } from "./pool.ts";
