import { type Descriptions, downwardApi } from "./common.ts";
import { containerSecurity } from "./security.ts";

const port: Descriptions = {
  name: "A name by which Services and probes can refer to the port.",
  hostPort: "A port of the node that forwards to this port.",
  containerPort: "The port number that the container listens on.",
  protocol: "The protocol: TCP, UDP or SCTP. Defaults to `TCP`.",
  hostIP: "The address of the node on which `hostPort` is opened.",
};

const wholeObject: Descriptions = {
  name: "The name of the object, in the pod's namespace.",
  optional: "Lets the container start if the object is missing.",
};
const key: Descriptions = {
  key: "The key whose value is read.",
  optional: "Lets the container start if the value is missing.",
};

const variable: Descriptions = {
  name: "The name of the variable.",
  value: "The value, in which `$(NAME)` stands for an earlier variable.",
  valueFrom: [
    "Reads the value from elsewhere, instead of `value`.",
    {
      ...downwardApi,
      configMapKeyRef: ["Takes the value from a ConfigMap.", { ...wholeObject, ...key }],
      secretKeyRef: ["Takes the value from a Secret.", { ...wholeObject, ...key }],
      fileKeyRef: [
        "Takes the value from an env file in a volume.",
        { volumeName: "The volume that holds the file.", path: "The file's path in the volume.", ...key },
      ],
    },
  ],
};

export const resources: Descriptions = {
  limits: "The most that may be used of each resource.",
  requests: "How much of each resource the scheduler reserves.",
  claims: [
    "The pod's resource claims that are used here.",
    {
      name: "The name of an entry of the pod's `resourceClaims`.",
      request: "Limits the use to one request of the claim.",
    },
  ],
};

const restartRule: Descriptions = {
  action: "What to do when the rule matches, such as Restart.",
  exitCodes: [
    "The exit codes that the rule matches.",
    { operator: "The test: In or NotIn.", values: "The exit codes to compare with." },
  ],
};

const volumeName = "The name of one of the pod's volumes.";

const mount: Descriptions = {
  name: volumeName,
  readOnly: "Mounts the volume read-only.",
  recursiveReadOnly: "Whether nested mounts are read-only too: Disabled, IfPossible or Enabled.",
  mountPath: "Where the volume appears in the container.",
  subPath: "Mounts only this path of the volume.",
  mountPropagation: "How later mounts are shared: None, HostToContainer or Bidirectional.",
  subPathExpr: "Like `subPath`, with `$(NAME)` replaced by environment variables.",
  bindMountOptions: "Extra options for the bind mount.",
};

const address: Descriptions = {
  port: "The number or name of the port.",
  host: "The host to connect to. Defaults to the pod's IP address.",
};

const actions: Descriptions = {
  exec: ["Runs a command in the container.", { command: "The program and its arguments. No shell is used." }],
  httpGet: [
    "Sends an HTTP GET request.",
    {
      ...address,
      path: "The path of the request. Defaults to `/`.",
      scheme: "Either HTTP or HTTPS. Defaults to `HTTP`.",
      httpHeaders: ["Extra request headers.", { name: "The header's name.", value: "The header's value." }],
      protocol: "The version of HTTP to use.",
    },
  ],
};

const probe: Descriptions = {
  ...actions,
  tcpSocket: ["Passes if a TCP connection opens.", address],
  grpc: [
    "Calls the standard gRPC health service.",
    {
      port: "The number of the port.",
      service: "The service to ask about.",
      mode: "Whether the connection uses TLS.",
    },
  ],
  initialDelaySeconds: "Seconds from the container's start to the first check.",
  timeoutSeconds: "Seconds that a check may take. Defaults to `1`.",
  periodSeconds: "Seconds between checks. Defaults to `10`.",
  successThreshold: "How many checks in a row must pass after a failure. Defaults to `1`.",
  failureThreshold: "How many failed checks in a row fail the probe. Defaults to `3`.",
  terminationGracePeriodSeconds: "Seconds that the container gets to stop when this probe fails.",
};

const hook: Descriptions = {
  ...actions,
  tcpSocket: ["Not supported: Kubernetes fails a hook that uses it.", address],
  sleep: ["Waits, and does nothing else.", { seconds: "How many seconds to wait." }],
};

export const container: Descriptions = {
  name: "The container's name, which is unique in the pod.",
  image: "The image to run.",
  command: "The program to run, in place of the image's ENTRYPOINT.",
  args: "The program's arguments, in place of the image's CMD.",
  workingDir: "The directory in which the program starts.",
  ports: ["The ports that the container listens on.", port],
  envFrom: [
    "ConfigMaps and Secrets whose keys all become environment variables.",
    {
      prefix: "Text to put before each variable's name.",
      configMapRef: ["The ConfigMap to read.", wholeObject],
      secretRef: ["The Secret to read.", wholeObject],
    },
  ],
  env: ["The container's environment variables.", variable],
  resources: ["The CPU, memory and other resources of the container.", resources],
  resizePolicy: [
    "Whether resizing a resource restarts the container.",
    { resourceName: "Either cpu or memory.", restartPolicy: "Either NotRequired or RestartContainer." },
  ],
  restartPolicy: "Overrides the pod's restart policy. Always makes an init container a sidecar.",
  restartPolicyRules: ["Exceptions to the restart policy, by exit code.", restartRule],
  volumeMounts: ["The volumes that are mounted in the container.", mount],
  volumeDevices: [
    "The volumes that the container gets as raw block devices.",
    { name: volumeName, devicePath: "Where the device appears in the container." },
  ],
  livenessProbe: ["A health check whose failure restarts the container.", probe],
  readinessProbe: ["A health check that decides whether the pod is ready for requests.", probe],
  startupProbe: ["A health check that must pass before the other probes begin.", probe],
  lifecycle: [
    "What happens when the container starts and stops.",
    {
      postStart: ["A hook that runs when the container has been created.", hook],
      preStop: ["A hook that runs before the container is told to stop.", hook],
      stopSignal: "The signal that tells the container to stop.",
    },
  ],
  terminationMessagePath: "The file in which the container can say why it ended.",
  terminationMessagePolicy: "Where that message is read from: File or FallbackToLogsOnError.",
  imagePullPolicy: "When the image is pulled: Always, IfNotPresent or Never.",
  securityContext: ["The container's security settings, which override the pod's.", containerSecurity],
  stdin: "Keeps standard input open, so that a client can attach.",
  stdinOnce: "Closes standard input when the first client detaches.",
  tty: "Gives the container a terminal.",
};
