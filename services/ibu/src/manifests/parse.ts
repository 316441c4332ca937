import { readValues, YamlError } from "@slipway/kube/yaml";
import { LCA } from "@slipway/resources";
import { z } from "zod";
import { TerminalError } from "../host/host.ts";

const LAST_WAVE = 2 ** 31 - 1;
/** Each would start a second upgrade, or a reboot, in the middle of this one. */
const FORBIDDEN = ["MachineConfig", "ClusterServiceVersion", "InstallPlan", "Subscription"];
const OF_OPENSHIFT = /^(machineconfiguration\.openshift\.io|operators\.coreos\.com)\//;

const manifest = z.looseObject({
  apiVersion: z.string().regex(/^([a-z0-9][-.a-z0-9]*\/)?[a-z0-9]+$/, "is not GROUP/VERSION"),
  kind: z.string().min(1),
  metadata: z.looseObject({
    name: z.string().regex(/^(?!\.\.?$)[^/%]+$/, "is not a name"),
    namespace: z
      .string()
      .regex(/^[-a-z0-9]*$/, "is not a name")
      .nullish(),
    annotations: z
      .looseObject({
        [LCA.applyWave]: z
          .string()
          .regex(/^[-+]?\d+$/, "is not a whole number")
          .optional(),
        [LCA.applyType]: z.enum(["replace", "merge"]).optional(),
      })
      .nullish(),
  }),
});

export type Manifest = z.infer<typeof manifest>;

export function titleOf({ kind, metadata }: Manifest): string {
  return `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ""}${metadata.name}`;
}

/** An error names the position and never quotes the text, which may hold a Secret. */
export function parseManifests(text: string, source: string): Manifest[] {
  return valuesIn(text, source).map((value, index) => {
    const invalid = (why: string): TerminalError =>
      new TerminalError(`${source}, document ${index + 1}: ${why}`);
    const { data, error: schemaError } = manifest.safeParse(value, {
      error: ({ input }) => (input === undefined ? "is missing" : undefined),
    });
    if (schemaError)
      throw invalid(
        schemaError.issues.map(({ path, message }) => `${path.join(".")} ${message}`.trim()).join(", "),
      );
    if (FORBIDDEN.includes(data.kind) && OF_OPENSHIFT.test(data.apiVersion))
      throw invalid(`a ${data.kind} cannot be an extra manifest`);
    return data;
  });
}

function valuesIn(text: string, source: string): unknown[] {
  try {
    return readValues(text);
  } catch (error) {
    throw error instanceof YamlError ? new TerminalError(`${source}: ${error.message}`) : error;
  }
}

/** Groups by ascending apply wave, and keeps the given order within a wave. */
export function inWaves(manifests: readonly Manifest[]): Manifest[][] {
  const waveOf = ({ metadata }: Manifest): number =>
    Number(metadata.annotations?.[LCA.applyWave] ?? LAST_WAVE);
  const waves = [...new Set(manifests.map(waveOf))].sort((a, b) => a - b);
  return waves.map((wave) => manifests.filter((each) => waveOf(each) === wave));
}
