// A single-node cluster with a real kubelet, containerd, kube-proxy and DNS. It must be started under isolate.sh,
// whose end is what stops it.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ensureTools, NODE_TOOLS, nodeParts, SANDBOX_TOOLS } from "@slipway/sandbox";
import { programs } from "../../../scripts/bundle.js";
import { API_IP, newCredentials, SERVICES, startControlPlane } from "./control-plane.ts";
import { buildImage, type ImageSpec } from "./images.ts";
import { processesIn } from "./processes.ts";

const NODE_IP = API_IP;
const PODS = "10.244.0.0/24";
const CONTAINERD = "/run/containerd/containerd.sock";

const imageNamed = (name: string) => `localhost/${name}:test`;
export const IMAGES = {
  slipway: imageNamed("slipway"),
  nats: imageNamed("nats"),
  prometheus: imageNamed("prometheus"),
};

export async function bootNode(dir: string) {
  const [tools, parts] = [await ensureTools([...SANDBOX_TOOLS, ...NODE_TOOLS]), await nodeParts()];
  const libraries = ["usr/lib", "lib"]
    .map((each) => join(parts, each))
    .filter((each) => existsSync(each))
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((each) => each.includes("-linux-"))
        .map((each) => join(folder, each)),
    );
  const env = {
    PATH: [...["usr/bin", "usr/sbin", "bin"].map((each) => join(parts, each)), process.env.PATH].join(":"),
    LD_LIBRARY_PATH: libraries.join(":"),
  };
  const processes = processesIn(dir, tools, env);
  const { run, file, start, until } = processes;

  for (const command of [
    "link set lo up",
    "link add cni0 address 02:00:00:00:00:01 type bridge",
    `address add ${NODE_IP}/24 dev cni0`,
    "link set cni0 up",
    `route add ${SERVICES} dev cni0`,
  ])
    await run("ip", ...command.split(" "));
  for (const setting of ["ipv4/ip_forward", "bridge/bridge-nf-call-iptables"])
    writeFileSync(`/proc/sys/net/${setting}`, "1");

  const credentials = await newCredentials();
  const kubeconfig = await startControlPlane(processes, credentials);
  const kubectl = (...args: string[]) => run("kubectl", `--kubeconfig=${kubeconfig}`, ...args);

  const network = { type: "bridge", bridge: "cni0", isGateway: true, hairpinMode: true };
  const ipam = { type: "host-local", subnet: PODS, routes: [{ dst: "0.0.0.0/0" }] };
  const cni = file("cni/pods.conflist", {
    cniVersion: "0.4.0",
    name: "pods",
    plugins: [{ ...network, ipam }],
  });
  start("containerd", {
    config: file(
      "containerd.toml",
      `version = 2
      disabled_plugins = ["io.containerd.internal.v1.opt"]
      [plugins."io.containerd.grpc.v1.cri"]
      sandbox_image = "${imageNamed("pause")}"
      disable_apparmor = true
      restrict_oom_score_adj = true
      cni = { bin_dir = ${JSON.stringify(join(parts, "usr/lib/cni"))}, conf_dir = ${JSON.stringify(dirname(cni))} }`,
    ),
  });
  const archives = imageSpecs(tools, parts).map((spec, index) =>
    buildImage(join(dir, `image-${index}`), spec),
  );
  await until(() => run("ctr", "version"));
  for (const archive of archives) await run("ctr", "--namespace=k8s.io", "images", "import", archive);

  start("kubelet", { kubeconfig, "node-ip": NODE_IP, config: file("kubelet.json", KUBELET) });
  start("coredns", {
    conf: file(
      "Corefile",
      `cluster.local:53 {\nkubernetes {\nkubeconfig ${kubeconfig} node\nttl 1\n}\n}\n.:53 {\ntemplate ANY ANY {\nrcode NXDOMAIN\n}\n}\n`,
    ),
  });
  await until(() => kubectl("wait", "node/node", "--for=condition=Ready", "--timeout=5s"));
  start("kube-proxy", {
    kubeconfig,
    "proxy-mode": "nftables",
    "cluster-cidr": PODS,
    "oom-score-adj": 0,
    "conntrack-max-per-core": 0,
    "conntrack-tcp-timeout-established": "0s",
    "conntrack-tcp-timeout-close-wait": "0s",
  });
  await until(() => run("nft", "list", "table", "ip", "kube-proxy"));
  return { kubeconfig, context: "node", ca: credentials.ca };
}

// It takes calls from anyone, which is safe only in a network namespace with no way in.
const KUBELET = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: "AlwaysAllow" },
  containerRuntimeEndpoint: `unix://${CONTAINERD}`,
  cgroupDriver: "cgroupfs",
  failCgroupV1: false,
  failSwapOn: false,
  oomScoreAdj: 0,
  makeIPTablesUtilChains: false,
  resolvConf: "",
  clusterDNS: [NODE_IP],
  clusterDomain: "cluster.local",
  volumePluginDir: "/var/lib/kubelet/volume-plugins",
  imageGCHighThresholdPercent: 100,
  evictionHard: { "memory.available": "100Mi" },
};

function imageSpecs(tools: Record<string, string>, parts: string) {
  const alone = (name: string, program: string) => ({
    name,
    entrypoint: ["/program"],
    programs: { "/program": program },
  });
  return [
    pauseImage(parts),
    alone(IMAGES.nats, tools["nats-server"]),
    alone(IMAGES.prometheus, tools.prometheus),
    slipwayImage(),
  ];
}

export function pauseImage(parts: string): ImageSpec {
  return {
    name: imageNamed("pause"),
    entrypoint: ["/sleep", "1000000"],
    programs: { "/sleep": join(parts, "bin/busybox") },
  };
}

/** As deploy/Dockerfile lays it out, with only those of its base image's programs that are named. */
export function slipwayImage(basePrograms: string[] = []): ImageSpec {
  const root = join(dirname(process.env.TEST_CLI!), "..");
  return {
    name: IMAGES.slipway,
    entrypoint: ["node", "/opt/slipway/dist/slipway.js"],
    programs: {
      "/usr/local/bin/node": process.execPath,
      ...Object.fromEntries(basePrograms.map((path) => [path, path])),
    },
    files: {
      "/opt/slipway/dist": join(root, programs.image.outdir),
      "/opt/slipway/package.json": join(root, "package.json"),
    },
  };
}
