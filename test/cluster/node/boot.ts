// A single-node cluster with a real kubelet, containerd, kube-proxy and DNS. It must be started under isolate.sh,
// whose end is what stops it.
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ensureTools, NODE_TOOLS, nodeParts, SANDBOX_TOOLS } from "@slipway/sandbox";
import { generate } from "selfsigned";
import { programs } from "../../../scripts/bundle.js";
import { launch, succeeded } from "../../support/process.ts";
import { eventually } from "../../support/wait.ts";
import { buildImage } from "./images.ts";

const NODE_IP = "10.244.0.1";
const PODS = "10.244.0.0/24";
const SERVICES = "10.96.0.0/16";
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
  const run = (program: string, ...args: string[]) => succeeded(launch(program, args, { env }).finished);

  function file(name: string, content: string | object) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(dir, name);
  }

  const ended: string[] = [];
  function start(name: string, flags: Record<string, string | number | boolean>) {
    const log = file(`logs/${name}.log`, "");
    const output = openSync(log, "a");
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    spawn(tools[name] ?? name, args, { env, stdio: ["ignore", output, output] })
      .on("exit", () => ended.push(`${name} ended:\n${readFileSync(log, "utf8").slice(-1500)}`))
      .unref();
  }
  async function until(check: () => Promise<unknown>) {
    await eventually(() => (ended.length > 0 ? undefined : check()), 120_000);
    if (ended.length > 0) throw new Error(ended.join("\n"));
  }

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

  const ca = await certificateAuthority();
  const [cert, key] = [file("tls.crt", ca.cert), file("tls.key", ca.key)];
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = file("accounts.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
  const token = randomBytes(24).toString("hex");
  const kubeconfig = file("kubeconfig", {
    apiVersion: "v1",
    kind: "Config",
    clusters: [
      { name: "node", cluster: { server: `https://${NODE_IP}:6443`, "certificate-authority": cert } },
    ],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "node", context: { cluster: "node", user: "admin" } }],
    "current-context": "node",
  });
  const kubectl = (...args: string[]) => run(tools.kubectl, `--kubeconfig=${kubeconfig}`, ...args);

  start("etcd", { "data-dir": join(dir, "etcd"), "unsafe-no-fsync": true });
  start("kube-apiserver", {
    "etcd-servers": "http://127.0.0.1:2379",
    "advertise-address": NODE_IP,
    "service-cluster-ip-range": SERVICES,
    "tls-cert-file": cert,
    "tls-private-key-file": key,
    "client-ca-file": cert,
    "token-auth-file": file("tokens.csv", `${token},admin,admin,system:masters\n`),
    "authorization-mode": "RBAC",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": signingKey,
    "service-account-signing-key-file": signingKey,
    "kubelet-preferred-address-types": "InternalIP",
  });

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

  await until(() => kubectl("get", "--raw=/readyz"));
  const alone = { kubeconfig, "leader-elect": false, "secure-port": 0 };
  start("kube-controller-manager", {
    ...alone,
    "root-ca-file": cert,
    "kube-api-qps": 200,
    "kube-api-burst": 300,
  });
  start("kube-scheduler", alone);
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
  return { kubeconfig, context: "node", ca };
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
  const root = join(dirname(process.env.TEST_CLI!), "..");
  const alone = (name: string, program: string) => ({
    name,
    entrypoint: ["/program"],
    programs: { "/program": program },
  });
  return [
    {
      name: imageNamed("pause"),
      entrypoint: ["/sleep", "1000000"],
      programs: { "/sleep": join(parts, "bin/busybox") },
    },
    alone(IMAGES.nats, tools["nats-server"]),
    alone(IMAGES.prometheus, tools.prometheus),
    // As deploy/Dockerfile lays it out, without the programs of promotion steps.
    {
      name: IMAGES.slipway,
      entrypoint: ["node", "/opt/slipway/dist/slipway.js"],
      programs: { "/usr/local/bin/node": process.execPath },
      files: {
        "/opt/slipway/dist": join(root, programs.image.outdir),
        "/opt/slipway/package.json": join(root, "package.json"),
      },
    },
  ];
}

async function certificateAuthority() {
  const { cert, private: key } = await generate([{ name: "commonName", value: "node" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 3600_000),
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: [NODE_IP, "10.96.0.1"].map((ip) => ({ type: 7, ip })) },
    ],
  });
  return { cert, key };
}
