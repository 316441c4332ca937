// The chart's copy of what the sandbox installs too. Its templates replace the words between at signs.
import { rmSync } from "node:fs";
import {
  admissionManifests,
  clusterSecretAccess,
  crdManifests,
  natsPermissions,
  serviceAccess,
  shadowAccess,
} from "@slipway/install";
import { SERVICE_NAMES } from "@slipway/resources";
import { stringify } from "yaml";
import { z } from "zod";
import { chartValues } from "./chart-values.ts";
import { NOTICE, write } from "./files.ts";

const CHART = "deploy/chart";
const NAMESPACE = "@namespace@";

export function generateChart(): void {
  rmSync(`${CHART}/generated`, { recursive: true, force: true });
  for (const crd of crdManifests()) writeYaml(`crds/${crd.metadata.name}`, [crd]);
  for (const service of SERVICE_NAMES) writeYaml(`access/${service}`, serviceAccess(service, NAMESPACE));
  writeYaml("access/shadow", shadowAccess(NAMESPACE));
  writeYaml("access/cluster-secrets", clusterSecretAccess(NAMESPACE, "@clusterSecretNamespace@"));
  writeYaml("admission", admissionManifests(NAMESPACE));
  writeYaml("nats-permissions", [
    Object.fromEntries(SERVICE_NAMES.map((name) => [name, natsPermissions(name)])),
  ]);

  const schema = { $comment: NOTICE, ...z.toJSONSchema(chartValues, { target: "draft-7" }) };
  write(`${CHART}/values.schema.json`, `${JSON.stringify(schema, undefined, 2)}\n`);
}

function writeYaml(name: string, documents: readonly object[]): void {
  const texts = documents.map((each) => stringify(each, { version: "1.1", aliasDuplicateObjects: false }));
  write(`${CHART}/generated/${name}.yaml`, `# ${NOTICE}\n${texts.join("---\n")}`);
}
