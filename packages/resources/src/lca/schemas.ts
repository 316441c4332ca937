import { z } from "zod";
import { type Described, optionals, standardConditions, time } from "../schema.ts";
import { IBU_STAGES } from "./names.ts";

const string = z.string();
const stage = z.enum(IBU_STAGES);
const configMapRef = z.object({ name: string, namespace: string });

export const ibuSpec = optionals({
  stage,
  seedImageRef: optionals({
    version: string,
    image: string.min(1).regex(/^([a-z0-9]+:\/\/)?[\S]+$/),
    pullSecretRef: z.object({ name: string }),
  }),
  extraManifests: z.array(configMapRef),
  oadpContent: z.array(configMapRef),
  autoRollbackOnFailure: optionals({ initMonitorTimeoutSeconds: z.int().min(0) }),
});

const span = { startTime: time, completionTime: time };
const historyEntry = optionals({ stage, ...span, phases: z.array(optionals({ phase: string, ...span })) });

export const ibuStatus = optionals({
  observedGeneration: z.int(),
  conditions: standardConditions,
  validNextStages: z.array(stage),
  rollbackAvailabilityExpiration: time,
  history: z.array(historyEntry),
  startedAt: time,
  completedAt: time,
});

export type IbuHistoryEntry = Described<typeof historyEntry>;
export type IbuSpec = Described<typeof ibuSpec>;
export type IbuStatus = Described<typeof ibuStatus>;
