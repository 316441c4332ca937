export type ToolName =
  | "etcd"
  | "kube-apiserver"
  | "kube-controller-manager"
  | "kube-scheduler"
  | "kubelet"
  | "kube-proxy"
  | "coredns"
  | "kubectl"
  | "nats-server"
  | "prometheus"
  | "helm"
  | "kustomize"
  | "git"
  | "gitea"
  | "docker-registry"
  | "ostree"
  | "skopeo"
  | "qemu-system-x86_64"
  | "traefik"
  | "grpcurl";

/** As Go's GOOS and GOARCH, which the release files use in their names. */
export interface Platform {
  readonly os: string;
  readonly arch: string;
}

export interface Release {
  /** A `.tar.gz`, a `.zip`, or the program itself. */
  readonly url: string;
  readonly checksumsUrl: string;
}

export interface Tool {
  readonly name: ToolName;
  readonly versionArgs: readonly string[];
  readonly oldestVersion: string;
  readonly homepage: string;
  readonly conda?: { readonly name: string; readonly version: string };
  readonly debian?: string;
  /**
   * For a program that is more than one file: the packages to unpack beside it. The libraries that the machine
   * lacks come too, and a launcher stands in for the program.
   */
  readonly debianCompanions?: readonly string[];
  readonly release?: (platform: Platform) => Release | undefined;
}

const KUBERNETES = "1.34.3";
const ETCD = "3.5.17";
const NATS = "2.9.10";
const PROMETHEUS = "3.5.0";
const HELM = "4.2.0";
const KUSTOMIZE = "5.8.1";
const TRAEFIK = "3.7.1";
const GITEA = "1.25.5";
const GRPCURL = "1.9.3";

export const TOOLS: Readonly<Record<ToolName, Tool>> = {
  etcd: {
    name: "etcd",
    versionArgs: ["--version"],
    oldestVersion: "3.4.16",
    homepage: "https://etcd.io",
    conda: { name: "etcd", version: ">=3.4.16" },
    debian: "etcd-server",
    release: ({ os, arch }) =>
      onGitHub("etcd-io/etcd", ETCD, {
        file: `etcd-v${ETCD}-${os}-${arch}.${os === "darwin" ? "zip" : "tar.gz"}`,
        checksums: "SHA256SUMS",
      }),
  },
  "kube-apiserver": kubernetesServer("kube-apiserver"),
  "kube-controller-manager": kubernetesServer("kube-controller-manager"),
  "kube-scheduler": kubernetesServer("kube-scheduler"),
  kubelet: kubernetesServer("kubelet", "kubernetes-node"),
  "kube-proxy": kubernetesServer("kube-proxy", "kubernetes-node"),
  coredns: {
    name: "coredns",
    versionArgs: ["-version"],
    oldestVersion: "1.8.4",
    homepage: "https://coredns.io",
    conda: { name: "coredns", version: ">=1.8.4" },
  },
  kubectl: {
    name: "kubectl",
    versionArgs: ["version", "--client"],
    // kubectl supports servers one minor version away.
    oldestVersion: "1.33.0",
    homepage: "https://kubernetes.io/releases/download",
    conda: { name: "kubernetes-client", version: "=1.34" },
    release: (platform) => kubernetesRelease("kubectl", platform),
  },
  "nats-server": {
    name: "nats-server",
    versionArgs: ["--version"],
    oldestVersion: NATS,
    homepage: "https://nats.io/download",
    debian: "nats-server",
    release: ({ os, arch }) =>
      onGitHub("nats-io/nats-server", NATS, {
        file: `nats-server-v${NATS}-${os}-${arch}.tar.gz`,
        checksums: "SHA256SUMS",
      }),
  },
  prometheus: {
    name: "prometheus",
    versionArgs: ["--version"],
    oldestVersion: "2.31.0",
    homepage: "https://prometheus.io/download",
    conda: { name: "prometheus", version: ">=2.31" },
    debian: "prometheus",
    release: ({ os, arch }) =>
      onGitHub("prometheus/prometheus", PROMETHEUS, {
        file: `prometheus-${PROMETHEUS}.${os}-${arch}.tar.gz`,
        checksums: "sha256sums.txt",
      }),
  },
  helm: {
    name: "helm",
    versionArgs: ["version", "--short"],
    oldestVersion: "3.14.0",
    homepage: "https://helm.sh",
    conda: { name: "kubernetes-helm", version: ">=3.14" },
    release({ os, arch }) {
      const url = `https://get.helm.sh/helm-v${HELM}-${os}-${arch}.tar.gz`;
      return { url, checksumsUrl: `${url}.sha256sum` };
    },
  },
  kustomize: {
    name: "kustomize",
    versionArgs: ["version"],
    oldestVersion: "5.8.1",
    homepage: "https://kustomize.io",
    conda: { name: "kustomize", version: ">=5.8.1" },
    release({ os, arch }) {
      const base = `https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${KUSTOMIZE}`;
      return {
        url: `${base}/kustomize_v${KUSTOMIZE}_${os}_${arch}.tar.gz`,
        checksumsUrl: `${base}/checksums.txt`,
      };
    },
  },
  // It consists of many files, so it is only searched for, and never installed.
  git: { name: "git", versionArgs: ["--version"], oldestVersion: "2.34.0", homepage: "https://git-scm.com" },
  gitea: {
    name: "gitea",
    versionArgs: ["--version"],
    oldestVersion: "1.23.0",
    homepage: "https://about.gitea.com",
    conda: { name: "gitea", version: ">=1.23" },
    release({ os, arch }) {
      const url = `https://dl.gitea.com/gitea/${GITEA}/gitea-${GITEA}-${os}-${arch}`;
      return os === "linux" ? { url, checksumsUrl: `${url}.sha256` } : undefined;
    },
  },
  "docker-registry": {
    name: "docker-registry",
    versionArgs: ["--version"],
    oldestVersion: "2.7.0",
    homepage: "https://distribution.github.io/distribution",
    debian: "docker-registry",
  },
  ostree: {
    name: "ostree",
    versionArgs: ["--version"],
    oldestVersion: "2022.2",
    homepage: "https://ostreedev.github.io/ostree",
    debian: "ostree",
    debianCompanions: [],
  },
  skopeo: {
    name: "skopeo",
    versionArgs: ["--version"],
    oldestVersion: "1.9.0",
    homepage: "https://github.com/containers/skopeo",
    debian: "skopeo",
    debianCompanions: [],
  },
  "qemu-system-x86_64": {
    name: "qemu-system-x86_64",
    versionArgs: ["--version"],
    oldestVersion: "6.2.0",
    homepage: "https://www.qemu.org",
    debian: "qemu-system-x86",
    debianCompanions: ["qemu-system-common", "qemu-system-data", "seabios"],
  },
  traefik: {
    name: "traefik",
    versionArgs: ["version"],
    oldestVersion: "3.7.0",
    homepage: "https://traefik.io/traefik",
    conda: { name: "traefik", version: ">=3.7" },
    release: ({ os, arch }) =>
      onGitHub("traefik/traefik", TRAEFIK, {
        file: `traefik_v${TRAEFIK}_${os}_${arch}.tar.gz`,
        checksums: `traefik_v${TRAEFIK}_checksums.txt`,
      }),
  },
  grpcurl: {
    name: "grpcurl",
    versionArgs: ["-version"],
    oldestVersion: "1.8.0",
    homepage: "https://github.com/fullstorydev/grpcurl",
    conda: { name: "grpcurl", version: ">=1.8" },
    release: ({ os, arch }) =>
      onGitHub("fullstorydev/grpcurl", GRPCURL, {
        file: `grpcurl_${GRPCURL}_${os === "darwin" ? "osx" : os}_${arch === "amd64" ? "x86_64" : arch}.tar.gz`,
        checksums: `grpcurl_${GRPCURL}_checksums.txt`,
      }),
  },
};

export function thisPlatform(): Platform {
  return { os: process.platform, arch: process.arch === "x64" ? "amd64" : process.arch };
}

function kubernetesServer(name: ToolName, condaName = "kubernetes-server"): Tool {
  return {
    name,
    versionArgs: ["--version"],
    oldestVersion: "1.32.0",
    homepage: "https://kubernetes.io/releases/download",
    conda: { name: condaName, version: "=1.34" },
    release: (platform) => (platform.os === "linux" ? kubernetesRelease(name, platform) : undefined),
  };
}

function kubernetesRelease(name: ToolName, { os, arch }: Platform): Release {
  const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/${os}/${arch}/${name}`;
  return { url, checksumsUrl: `${url}.sha256` };
}

function onGitHub(repository: string, version: string, assets: { file: string; checksums: string }): Release {
  const base = `https://github.com/${repository}/releases/download/v${version}`;
  return { url: `${base}/${assets.file}`, checksumsUrl: `${base}/${assets.checksums}` };
}
