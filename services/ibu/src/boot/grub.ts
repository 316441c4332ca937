// The texts with which GRUB counts boots. All paths are relative to GRUB's own folder, which it calls `$prefix`.

/** ostree replaces `loader` whenever it changes the boot entries, so this script never outlives the order that it assumes. */
export const SCRIPT = "../loader/slipway.cfg";
export const COUNTER = "slipway.env";
/** The stock grub.cfg reads it last. */
export const CUSTOM = "custom.cfg";

export const MAX_BOOTS = 3;
const VARIABLE = "slipway_boots";
const ENV_BLOCK_BYTES = 1024;
const HOOK = `if [ -f "$prefix/${SCRIPT}" ]; then source "$prefix/${SCRIPT}"; fi # Slipway's boot counter`;

/** Boots the default entry only if the attempt could be counted. GRUB has no arithmetic. */
export function counterScript(oldEntry: number): string {
  const counts = Array.from(
    { length: MAX_BOOTS },
    (_, boots) =>
      `${boots === 0 ? "if" : "elif"} [ "$${VARIABLE}" = ${boots} ]; then set ${VARIABLE}=${boots + 1}`,
  );
  return [
    `set fallback=${oldEntry}`,
    `load_env --file "$prefix/${COUNTER}" ${VARIABLE}`,
    ...counts,
    `else set default=${oldEntry}`,
    "fi",
    `if ! save_env --file "$prefix/${COUNTER}" ${VARIABLE}; then set default=${oldEntry}; fi`,
    "",
  ].join("\n");
}

/** GRUB can only overwrite a file's blocks, so it is padded to its full size. */
export function newCounter(): string {
  return `# GRUB Environment Block\n${VARIABLE}=0\n`.padEnd(ENV_BLOCK_BYTES, "#");
}

export function bootsIn(counter: string): number {
  return Number(new RegExp(`^${VARIABLE}=(\\d+)$`, "m").exec(counter)?.[1] ?? 0);
}

export function withoutHook(custom: string): string {
  return custom.replace(`${HOOK}\n`, "");
}

/** It goes first, so that the operator's own lines stay as they are. */
export function withHook(custom: string): string {
  return `${HOOK}\n${withoutHook(custom)}`;
}

/** GRUB reads more than it can write to. */
export function canSaveOn({ type, device }: { type: string; device: string }): boolean {
  return /^(ext[234]|xfs|vfat)$/.test(type) && !/^\/dev\/(mapper\/|dm-|md)/.test(device);
}

const RECOVERY = ["panic=10", "rd.shell=0", "rd.emergency=reboot"];

/** A boot is counted only if it ends in a reboot, and not in a halt or a rescue shell. The node's own choices stay. */
export function recoveryArguments(present: readonly string[]): string[] {
  const nameOf = (arg: string): string | undefined => arg.split("=")[0];
  return RECOVERY.filter((arg) => !present.some((each) => nameOf(each) === nameOf(arg)));
}
