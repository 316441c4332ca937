import { type Descriptions, downwardApi, labelSelector } from "./common.ts";
import { storageSources } from "./storage.ts";

const user = "The user ID that owns the file.";
const file: Descriptions = {
  path: "The file's path in the volume.",
  mode: "The file's permission bits.",
  user,
};
const fileDefaults: Descriptions = {
  defaultMode: "The permission bits of files that set none. Defaults to octal 0644.",
  defaultUser: "The user ID that owns files that name no user.",
};

const keysAsFiles: Descriptions = {
  name: "The name of the object, in the pod's namespace.",
  items: ["The keys to write as files. Defaults to every key.", { key: "The key to write.", ...file }],
  optional: "Lets the pod start if the object or a key is missing.",
};
const podFields: Descriptions = { items: ["The files to write.", { ...file, ...downwardApi }] };

const projection: Descriptions = {
  secret: ["Files from the keys of a Secret.", keysAsFiles],
  configMap: ["Files from the keys of a ConfigMap.", keysAsFiles],
  downwardAPI: ["Files with facts about the pod.", podFields],
  serviceAccountToken: [
    "A token of the pod's ServiceAccount, which the kubelet renews.",
    {
      ...file,
      audience: "Who the token is meant for. Defaults to the API server.",
      expirationSeconds: "Seconds for which each token is valid. Defaults to `3600`.",
    },
  ],
  clusterTrustBundle: [
    "A file of CA certificates from ClusterTrustBundles.",
    {
      ...file,
      name: "Chooses one bundle by name.",
      signerName: "Chooses the bundles of this signer.",
      labelSelector: ["Chooses among the signer's bundles by label.", labelSelector],
      optional: "Lets the pod start if no bundle is found.",
    },
  ],
  podCertificate: [
    "A private key and a certificate for the pod, which the kubelet renews.",
    {
      signerName: "The signer that issues the certificate.",
      keyType: "The type of key to generate, such as ED25519.",
      maxExpirationSeconds: "The longest lifetime of a certificate, in seconds.",
      credentialBundlePath: "The path of one file with both the key and the certificates.",
      keyPath: "The path of a file with only the key.",
      certificateChainPath: "The path of a file with only the certificates.",
      user,
      userAnnotations: "Extra data that is passed to the signer.",
    },
  ],
};

export const volume: Descriptions = {
  name: "The name by which containers mount the volume.",
  hostPath: [
    "A file or directory of the node.",
    { path: "The path on the node.", type: "What must be at the path, such as Directory or FileOrCreate." },
  ],
  emptyDir: [
    "A scratch directory that lasts as long as the pod.",
    {
      medium: "Set this to Memory to use RAM instead of the node's disk.",
      sizeLimit: "The most that the directory may hold.",
      mode: "The directory's permission bits.",
    },
  ],
  secret: [
    "Files from the keys of a Secret.",
    { ...keysAsFiles, ...fileDefaults, secretName: "The name of a Secret in the pod's namespace." },
  ],
  configMap: ["Files from the keys of a ConfigMap.", { ...keysAsFiles, ...fileDefaults }],
  downwardAPI: ["Files with facts about the pod.", { ...podFields, ...fileDefaults }],
  projected: [
    "Files from several sources in one directory.",
    { sources: ["The sources of the files.", projection], ...fileDefaults },
  ],
  image: [
    "The contents of an OCI image or artifact, read-only.",
    {
      reference: "The image to mount.",
      pullPolicy: "When the image is pulled: Always, IfNotPresent or Never.",
    },
  ],
  gitRepo: [
    "Deprecated: a clone of a git repository.",
    {
      repository: "The URL of the repository.",
      revision: "The commit to check out.",
      directory: "The directory to clone into.",
    },
  ],
  ...storageSources,
};
