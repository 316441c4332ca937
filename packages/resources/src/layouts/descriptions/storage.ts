// The volumes that are backed by a storage system.
import { type Descriptions, labelSelector, objectMeta, secretName } from "./common.ts";

const readOnly = "Mounts the volume read-only.";
const disk: Descriptions = { fsType: "The type of file system, such as ext4.", readOnly };
const login: Descriptions = { secretRef: ["The Secret with the credentials for the storage.", secretName] };
const partition = "The number of the partition to mount, instead of the whole disk.";
const volumeID = "The ID of the volume.";
const lun = "The logical unit number of the disk.";
const ceph: Descriptions = {
  ...login,
  monitors: "The addresses of the Ceph monitors.",
  user: "The Ceph user to log in as.",
};

const dataSource: Descriptions = {
  apiGroup: "The API group of the source.",
  kind: "The kind of the source.",
  name: "The name of the source.",
};

const claimSpec: Descriptions = {
  accessModes: "How the volume must be mountable, such as ReadWriteOnce.",
  selector: ["Limits the claim to PersistentVolumes with these labels.", labelSelector],
  resources: [
    "The size of the volume.",
    { limits: "The most storage that the volume may have.", requests: "The least storage that is needed." },
  ],
  volumeName: "Binds the claim to this PersistentVolume.",
  storageClassName: "The StorageClass that provides the volume.",
  volumeMode: "Either Filesystem or Block. Defaults to `Filesystem`.",
  dataSource: ["A snapshot or claim whose data the volume starts with.", dataSource],
  dataSourceRef: [
    "An object of any supported kind whose data the volume starts with.",
    { ...dataSource, namespace: "The namespace of the source." },
  ],
  volumeAttributesClassName: "The VolumeAttributesClass that tunes the volume.",
};

export const storageSources: Descriptions = {
  persistentVolumeClaim: [
    "The volume of an existing PersistentVolumeClaim.",
    { claimName: "The name of the claim, in the pod's namespace.", readOnly },
  ],
  ephemeral: [
    "A claim that is created with the pod and deleted with it.",
    {
      volumeClaimTemplate: [
        "The template of the PersistentVolumeClaim.",
        {
          metadata: ["The claim's labels and annotations.", objectMeta],
          spec: ["The storage that the claim asks for.", claimSpec],
        },
      ],
    },
  ],
  csi: [
    "A volume that a CSI driver provides for the life of the pod.",
    {
      ...disk,
      driver: "The name of the CSI driver.",
      volumeAttributes: "Settings that are passed to the driver.",
      nodePublishSecretRef: ["A Secret that is passed to the driver.", secretName],
    },
  ],
  nfs: ["An NFS export.", { server: "The address of the NFS server.", path: "The exported path.", readOnly }],
  iscsi: [
    "An iSCSI disk.",
    {
      ...disk,
      ...login,
      targetPortal: "The address of the target, with an optional port.",
      iqn: "The qualified name of the target.",
      lun,
      iscsiInterface: "The iSCSI interface to connect through.",
      portals: "More addresses of the same target.",
      chapAuthDiscovery: "Uses CHAP to discover targets.",
      chapAuthSession: "Uses CHAP for the session.",
      initiatorName: "The initiator name to connect as.",
    },
  ],
  fc: [
    "A Fibre Channel disk.",
    {
      ...disk,
      targetWWNs: "The worldwide names of the targets.",
      lun,
      wwids: "The disk's worldwide IDs, instead of `targetWWNs` and `lun`.",
    },
  ],
  gcePersistentDisk: [
    "Deprecated: a Google Compute Engine disk.",
    { ...disk, pdName: "The name of the disk.", partition },
  ],
  awsElasticBlockStore: ["Deprecated: an Amazon EBS volume.", { ...disk, volumeID, partition }],
  glusterfs: [
    "Deprecated: a GlusterFS volume.",
    { endpoints: "The Endpoints object that lists the servers.", path: "The volume's path.", readOnly },
  ],
  rbd: [
    "Deprecated: a Ceph block device.",
    {
      ...disk,
      ...ceph,
      image: "The name of the RBD image.",
      pool: "The pool that holds the image.",
      keyring: "The path of the keyring on the node.",
    },
  ],
  cephfs: [
    "Deprecated: a Ceph file system.",
    { ...ceph, path: "The directory to mount.", secretFile: "The path of the key on the node.", readOnly },
  ],
  flexVolume: [
    "Deprecated: a volume from a FlexVolume driver.",
    {
      ...disk,
      ...login,
      driver: "The name of the driver.",
      options: "Settings that are passed to the driver.",
    },
  ],
  cinder: ["Deprecated: an OpenStack Cinder volume.", { ...disk, ...login, volumeID }],
  flocker: [
    "Deprecated: a Flocker dataset.",
    { datasetName: "The name of the dataset.", datasetUUID: "The ID of the dataset." },
  ],
  azureFile: [
    "Deprecated: an Azure Files share.",
    {
      secretName: "The Secret with the storage account's key.",
      shareName: "The name of the share.",
      readOnly,
    },
  ],
  azureDisk: [
    "Deprecated: an Azure disk.",
    {
      ...disk,
      diskName: "The name of the disk.",
      diskURI: "The URI of the disk.",
      cachingMode: "How the host caches the disk: None, ReadOnly or ReadWrite.",
      kind: "The kind of disk: Shared, Dedicated or Managed.",
    },
  ],
  vsphereVolume: [
    "Deprecated: a vSphere disk.",
    {
      ...disk,
      volumePath: "The path of the VMDK file.",
      storagePolicyName: "The name of the storage policy.",
      storagePolicyID: "The ID of the storage policy.",
    },
  ],
  quobyte: [
    "Deprecated: a Quobyte volume.",
    {
      registry: "The addresses of the Quobyte registries.",
      volume: "The name of the volume.",
      readOnly,
      user: "The user to access the volume as.",
      group: "The group to access the volume as.",
      tenant: "The tenant that owns the volume.",
    },
  ],
  photonPersistentDisk: ["Deprecated: a Photon Controller disk.", { ...disk, pdID: "The ID of the disk." }],
  portworxVolume: ["Deprecated: a Portworx volume.", { ...disk, volumeID }],
  scaleIO: [
    "Deprecated: a ScaleIO volume.",
    {
      ...disk,
      ...login,
      gateway: "The address of the ScaleIO gateway.",
      system: "The name of the storage system.",
      sslEnabled: "Connects to the gateway with TLS.",
      protectionDomain: "The protection domain of the volume.",
      storagePool: "The pool that holds the volume.",
      storageMode: "Either ThinProvisioned or ThickProvisioned.",
      volumeName: "The name of the volume.",
    },
  ],
  storageos: [
    "Deprecated: a StorageOS volume.",
    {
      ...disk,
      ...login,
      volumeName: "The name of the volume.",
      volumeNamespace: "The volume's namespace in StorageOS.",
    },
  ],
};
