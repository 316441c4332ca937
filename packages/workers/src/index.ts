export { WorkerPool, type Workers } from "./pool.ts";
