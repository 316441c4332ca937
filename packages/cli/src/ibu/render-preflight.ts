import type { HostReport, PreflightResponse } from "@slipway/api/ibu";
import type { Draw } from "../display.ts";
import { marked } from "../terminal/marks.ts";
import { aligned, allPrintable } from "../terminal/text.ts";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export const renderPreflight: Draw<PreflightResponse> = ({ value }, _size, context) => {
  const { upgradable, problems, host } = allPrintable(value);
  return [
    upgradable
      ? marked("Succeeded", "This host can be upgraded", context)
      : marked("Failed", "This host cannot be upgraded", context),
    ...problems.map((problem) => `  - ${problem}`),
    ...(host ? details(host) : []),
  ];
};

function details(host: HostReport): string[] {
  const { bootloader, selinux, kubernetesUnits, neededBytes, freeBytes } = host;
  const facts = {
    Bootloader:
      bootloader === "none" ? "no boot counter, so a kernel that cannot boot is not rolled back" : bootloader,
    SELinux: selinux,
    "Kubernetes units": kubernetesUnits.join(", ") || "none found",
    Space: `${size(neededBytes)} needed, ${size(freeBytes)} free`,
  };
  const inVar = host.varEntries
    .toSorted((a, b) => b.bytes - a.bytes)
    .map(({ path, bytes, shared }) => [
      path,
      size(bytes),
      shared ? "shared, so it takes no space" : "copied",
    ]);
  return [
    "",
    ...aligned(Object.entries(facts)),
    ...section(
      "Carried over from /etc",
      host.etcChanges.map(({ path, change }) => [change, path]),
    ),
    ...section("Carried over from /var", inVar),
    ...section(
      "Excluded",
      host.excluded.map((path) => [path]),
    ),
  ];
}

function section(title: string, rows: readonly string[][]): string[] {
  return ["", title, ...(rows.length > 0 ? aligned(rows) : ["nothing"]).map((line) => `  ${line}`)];
}

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}
