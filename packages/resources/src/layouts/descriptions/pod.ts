import { type Descriptions, objectMeta, secretName } from "./common.ts";
import { container, resources } from "./container.ts";
import { scheduling } from "./scheduling.ts";
import { podSecurity } from "./security.ts";
import { volume } from "./volume.ts";

const dnsConfig: Descriptions = {
  nameservers: "The IP addresses of DNS servers.",
  searches: "The domains in which short names are looked up.",
  options: ["Options for the resolver.", { name: "The option's name.", value: "The option's value." }],
};

const resourceClaim: Descriptions = {
  name: "The name by which containers refer to the claim.",
  resourceClaimName: "An existing ResourceClaim to use.",
  resourceClaimTemplateName: "A template from which each pod gets its own ResourceClaim.",
};

const podSpec: Descriptions = {
  ...scheduling,
  volumes: ["The volumes that the containers can mount.", volume],
  initContainers: ["Containers that start in order, before the main containers.", container],
  containers: ["The pod's main containers. There must be at least one.", container],
  ephemeralContainers: "Not supported: Kubernetes allows debugging containers only in a running pod.",
  restartPolicy: "When containers restart. A ReplicaSet needs Always, and a Job needs Never or OnFailure.",
  terminationGracePeriodSeconds: "Seconds that the pod gets to stop before it is killed. Defaults to `30`.",
  activeDeadlineSeconds: "Seconds after which the pod is failed. A ReplicaSet's pods cannot have this.",
  dnsPolicy: "Where the pod's DNS settings come from. Defaults to `ClusterFirst`.",
  dnsConfig: ["DNS settings that are added to those from `dnsPolicy`.", dnsConfig],
  serviceAccountName: "The ServiceAccount that the pod runs as.",
  serviceAccount: "Deprecated: use `serviceAccountName`.",
  automountServiceAccountToken: "Whether the containers get the ServiceAccount's token.",
  hostNetwork: "Uses the node's network namespace.",
  hostPID: "Uses the node's process namespace.",
  hostIPC: "Uses the node's IPC namespace.",
  hostUsers: "Set this to false to give the pod its own user namespace.",
  shareProcessNamespace: "Lets the containers see each other's processes.",
  securityContext: ["Security settings for all the pod's containers.", podSecurity],
  imagePullSecrets: ["The Secrets with the credentials for pulling images.", secretName],
  hostname: "The pod's host name. Defaults to the pod's name.",
  subdomain: "The headless Service under whose DNS name the pod appears.",
  setHostnameAsFQDN: "Uses the pod's full DNS name as its host name.",
  hostnameOverride: "The host name that the pod sees, with no effect on DNS records.",
  hostAliases: [
    "Extra lines for the pod's /etc/hosts.",
    { ip: "The IP address.", hostnames: "The names that resolve to the address." },
  ],
  readinessGates: [
    "Extra conditions that must be True for the pod to be ready.",
    { conditionType: "The type of the pod condition." },
  ],
  runtimeClassName: "The RuntimeClass that chooses the container runtime.",
  enableServiceLinks: "Whether environment variables list the namespace's Services. Defaults to `true`.",
  overhead: "The resources that the runtime itself uses, which Kubernetes fills in.",
  os: ["The operating system that the containers need.", { name: "Either linux or windows." }],
  resourceClaims: ["Devices and other resources to allocate before the pod starts.", resourceClaim],
  resources: ["Requests and limits for the pod as a whole.", resources],
  evictionResponders: [
    "The controllers that respond to a request to evict the pod.",
    { name: "The name of the responder.", priority: "Sets the order of the responders." },
  ],
};

export const podTemplate: Descriptions = {
  metadata: ["The labels and annotations of each pod.", objectMeta],
  spec: ["The containers, volumes and other settings of each pod.", podSpec],
};
