// Installs the programs of the test suites that are named. Tests cannot download them, since they reach only loopback.
import {
  ensureTools,
  graphiteParts,
  motoPython,
  nodeParts,
  NODE_TOOLS,
  SANDBOX_TOOLS,
} from "@slipway/sandbox";
import { guestParts, HOST_TOOLS } from "@slipway/sandbox/host";

type Install = () => Promise<unknown>;

const sandbox: Install = () => ensureTools(SANDBOX_TOOLS);
const host: Install = () => ensureTools([...HOST_TOOLS, "docker-registry"]);

const NEEDS: Record<string, readonly Install[]> = {
  unit: [host, () => ensureTools(["helm", "kustomize"])],
  sandbox: [sandbox, host, () => ensureTools(["grpcurl"])],
  extended: [sandbox, host],
  slow: [sandbox, host, graphiteParts, motoPython, () => ensureTools(["gitea"])],
  browser: [sandbox],
  faults: [sandbox, host],
  dataplane: [sandbox, () => ensureTools(["traefik"])],
  peers: [sandbox, () => ensureTools(["helm", "kustomize", "docker-registry"])],
  cluster: [sandbox, () => ensureTools(NODE_TOOLS), nodeParts],
  qemu: [host, () => ensureTools(["qemu-system-x86_64"]), guestParts],
  boot: [sandbox, host, () => ensureTools([...NODE_TOOLS, "qemu-system-x86_64"]), nodeParts],
};

for (const install of new Set(process.argv.slice(2).flatMap((suite) => NEEDS[suite] ?? []))) {
  try {
    await install();
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  }
}
