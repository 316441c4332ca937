import type { Descriptions } from "./common.ts";

const profile: Descriptions = {
  type: "Where the profile comes from: RuntimeDefault, Localhost or Unconfined.",
  localhostProfile: "The profile on the node, for the type Localhost.",
};

const podOrContainer: Descriptions = {
  seLinuxOptions: [
    "The SELinux label of the processes.",
    {
      user: "The user part of the label.",
      role: "The role part of the label.",
      type: "The type part of the label.",
      level: "The level part of the label.",
    },
  ],
  windowsOptions: [
    "Settings for Windows containers.",
    {
      gmsaCredentialSpecName: "The name of the GMSA credential spec to run with.",
      gmsaCredentialSpec: "The contents of the GMSA credential spec.",
      runAsUserName: "The Windows user that the processes run as.",
      hostProcess: "Runs the processes directly on the Windows host.",
    },
  ],
  runAsUser: "The user ID that the processes run as.",
  runAsGroup: "The primary group ID of the processes.",
  runAsNonRoot: "Refuses to start a container that would run as root.",
  seccompProfile: ["The seccomp profile that filters system calls.", profile],
  appArmorProfile: ["The AppArmor profile that confines the processes.", profile],
};

export const podSecurity: Descriptions = {
  ...podOrContainer,
  supplementalGroups: "Extra group IDs for the processes.",
  supplementalGroupsPolicy: "Whether the image's own groups apply too (Merge) or not (Strict).",
  fsGroup: "The group ID that is given ownership of the pod's volumes.",
  fsGroupChangePolicy: "When a volume's ownership is changed: Always or OnRootMismatch.",
  sysctls: [
    "Kernel parameters to set for the pod.",
    { name: "The name of the parameter.", value: "The value of the parameter." },
  ],
  seLinuxChangePolicy: "How volumes get their SELinux label: MountOption or Recursive.",
};

export const containerSecurity: Descriptions = {
  ...podOrContainer,
  capabilities: [
    "Changes to the container's Linux capabilities.",
    { add: "The capabilities to grant.", drop: "The capabilities to take away." },
  ],
  privileged: "Gives the container nearly all the powers of root on the node.",
  readOnlyRootFilesystem: "Mounts the image's file system read-only.",
  allowPrivilegeEscalation: "Lets a process gain privileges, as through a setuid program.",
  procMount: "Whether parts of /proc are hidden (Default) or not (Unmasked).",
};
