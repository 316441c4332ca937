export { Bus } from "./bus.ts";
export { appendHistory, ensureHistoryStream, readHistory } from "./history.ts";
export { Publisher } from "./publisher.ts";
export { purgeClusters } from "./purge.ts";
export { readTopic, type TopicItem } from "./reader.ts";
export { stateSubject, streamOf } from "./subjects.ts";
