import { expect } from "@jest/globals";
import { inGuest } from "./shell.ts";

export const VOLUME = "/var/lib/longhorn/replicas/data";

/** What a node gathers in its life, none of which is in any image. */
export async function addLocalData() {
  await inGuest(`
    mkdir -p ${VOLUME}
    head --bytes=8M /dev/urandom > ${VOLUME}/blocks
    sha256sum ${VOLUME}/blocks > ${VOLUME}/checksum
    useradd --create-home --uid=1500 dana
    echo 'her notes' > ~dana/notes
    chown dana: ~dana/notes ${VOLUME}/blocks
    touch /etc/added-here
    echo 'edited here' >> /etc/issue`);
}

async function expectLocalData() {
  const found = await inGuest(`
    sha256sum --check ${VOLUME}/checksum
    stat --format=%U ${VOLUME}/blocks ~dana/notes
    id --user dana
    cat ~dana/notes
    tail --lines=1 /etc/issue
    hostname`);
  expect(found.split("\n")).toEqual([
    `${VOLUME}/blocks: OK`,
    "dana",
    "dana",
    "1500",
    "her notes",
    "edited here",
    "edge",
  ]);
}

export const runningVersion = () => inGuest(". /usr/lib/os-release; echo $VERSION_ID");

export async function expectReadOnlySysroot() {
  expect(await inGuest("findmnt --noheadings --output=VFS-OPTIONS /sysroot")).toMatch(/^ro,/);
}

/** No upgrade has left a stateroot, a boot entry, a unit or its boot counter behind. */
export async function expectOnlyInstalled(version: string) {
  expect({
    stateroots: await inGuest("ls /ostree/deploy"),
    menu: await inGuest(
      "grep --only-matching --perl-regexp '\\S+(?= \\(ostree:)' /boot/grub/grub.cfg | uniq",
    ),
    leftovers: await inGuest("find /boot /etc -name custom.cfg -o -name 'slipway*' -o -name 'lca-*'"),
  }).toEqual({ stateroots: staterootOf(version), menu: version, leftovers: "" });
  await expectReadOnlySysroot();
  await expectRunning(version);
}

const staterootOf = (version: string) => (version === "1.0.0" ? "debian" : `rhcos_${version}`);

/** The kernel, /usr, /etc and /var are all this version's, and the node's own data is there. */
export async function expectRunning(version: string) {
  expect({
    kernel: await inGuest("grep --only-matching --perl-regexp 'BOOT_IMAGE=/ostree/\\K[^-]+' /proc/cmdline"),
    usr: await runningVersion(),
    etc: await inGuest("cat /etc/shipped-with"),
    var: await inGuest("findmnt --noheadings --output=FSROOT /var"),
    selinux: await inGuest("getenforce"),
  }).toEqual({
    kernel: staterootOf(version),
    usr: version,
    etc: version,
    var: `/ostree/deploy/${staterootOf(version)}/var`,
    selinux: "Enforcing",
  });
  await expectLocalData();
}
