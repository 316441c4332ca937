// What `kubectl explain` says about Kubernetes' own types. The texts are apart from the layouts, which are read to hash
// every pod template. They are short, because five CRDs repeat them and a CRD's size is limited.

/** A description for each field of a struct. A field that holds structs also has the descriptions of their fields. */
export interface Descriptions {
  readonly [field: string]: string | readonly [description: string, fields: Descriptions];
}

const setByServer = "The API server sets this field. Leave it out of a template.";
const unused = "This field is not used in a template.";

export const objectMeta: Descriptions = {
  name: unused,
  generateName: unused,
  namespace: unused,
  selfLink: unused,
  uid: setByServer,
  resourceVersion: setByServer,
  generation: setByServer,
  creationTimestamp: setByServer,
  deletionTimestamp: setByServer,
  deletionGracePeriodSeconds: setByServer,
  labels: "The labels that each object created from the template gets.",
  annotations: "The annotations that each object created from the template gets.",
  ownerReferences: unused,
  finalizers: "The finalizers that must be removed before the object can be deleted.",
  managedFields: setByServer,
};

export const labelSelector: Descriptions = {
  matchLabels: "Labels that must all be present with these values.",
  matchExpressions: [
    "Tests on labels, which must all pass.",
    {
      key: "The label to test.",
      operator: "The test: In, NotIn, Exists or DoesNotExist.",
      values: "The values for In and NotIn.",
    },
  ],
};

export const secretName: Descriptions = { name: "The name of a Secret in the pod's namespace." };

/** The two ways to read a value from the pod itself. */
export const downwardApi: Descriptions = {
  fieldRef: [
    "Takes the value from a field of the pod.",
    {
      apiVersion: "The API version that the path refers to. Defaults to `v1`.",
      fieldPath: "The path of the field, such as `metadata.name`.",
    },
  ],
  resourceFieldRef: [
    "Takes the value from a container's requests or limits.",
    {
      containerName: "The container to read from.",
      resource: "The amount to read, such as `limits.memory`.",
      divisor: "The unit of the result, such as `1Mi`. Defaults to `1`.",
    },
  ],
};
