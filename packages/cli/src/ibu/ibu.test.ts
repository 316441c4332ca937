import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { PreflightResponse, Upgrade } from "@slipway/api/ibu";
import { REBOOT_LIMIT_MS } from "@slipway/api/reboot";
import { ClientError, Status } from "nice-grpc";
import { coloursFor } from "../terminal/text.ts";

jest.unstable_mockModule("node:timers/promises", () => ({ setTimeout: async () => {} }));
const { stage } = await import("./actions.ts");
const { renderPreflight } = await import("./render-preflight.ts");
const { renderUpgrade } = await import("./render.ts");

const drawn = (draw, value, more = {}) =>
  draw({ value, lost: false, ...more }, {}, { colours: coloursFor({}, {}), now: 0 }).join("\n");

test("an idle node that was rolled back shows what it runs, what happened, and what is kept", () => {
  const upgrade = Upgrade.fromPartial({
    stage: "Idle",
    state: "Succeeded",
    message: "Idle",
    version: "3.0.0",
    image: "os:3",
    runningVersion: "2.0.0",
    validNextStages: ["Prep"],
    lastOutcome: {
      result: "RolledBackAutomatically",
      summary: "to 3.0.0 was rolled back: \u001b[2J",
      endedAt: new Date(0),
    },
    keptData: [
      { path: "/kept/a", reason: "it may be the only copy", releaseCommand: "slipway ibu release a" },
    ],
  });
  expect(drawn(renderUpgrade, upgrade)).toBe(`✓ Idle

Running       2.0.0
Next          Prep
Last upgrade  ✗ to 3.0.0 was rolled back: \ufffd[2J
Ended         1970-01-01T00:00:00.000Z

Data is kept in /kept/a on the node
  Why: it may be the only copy
  To delete it: slipway ibu release a`);
});

test("a live status says why its connection is lost", () => {
  const lost = { lost: true, outage: { text: "the node is rebooting" } };
  expect(drawn(renderUpgrade, Upgrade.fromPartial({ stage: "Upgrade" }), lost)).toContain("is rebooting");
});

test("a preflight shows its problems, and the largest folder first", () => {
  const host = {
    bootloader: "none",
    selinux: "enforcing",
    kubernetesUnits: ["k3s.service"],
    etcChanges: [{ path: "/etc/a\nb", change: "added" }],
    varEntries: [
      { path: "/var/opt", bytes: 1023 },
      { path: "/var/lib/longhorn", bytes: 1.5 * 2 ** 40, shared: true },
    ],
    neededBytes: 1024,
  };
  expect(drawn(renderPreflight, PreflightResponse.fromPartial({ problems: ["no space"], host })))
    .toBe(`✗ This host cannot be upgraded
  - no space

Bootloader        no boot counter, so a kernel that cannot boot is not rolled back
SELinux           enforcing
Kubernetes units  k3s.service
Space             1.0 KiB needed, 0 B free

Carried over from /etc
  added  /etc/a b

Carried over from /var
  /var/lib/longhorn  1.5 TiB  shared, so it takes no space
  /var/opt           1023 B   copied

Excluded
  nothing`);
});

describe("waiting for a stage", () => {
  beforeEach(() => void jest.useFakeTimers());
  afterEach(() => {
    jest.useRealTimers();
    jest.restoreAllMocks();
    process.exitCode = undefined;
  });

  const REBOOTING = "the node is rebooting";
  const LOST = "warning: the connection was lost; reconnecting";
  const OVERDUE = "warning: the node has not come back within 15 minutes; still reconnecting";
  const [running, done] = [{ state: "Running", rebootExpected: true }, { state: "Succeeded" }];
  const failed = (message, rebootExpected) => ({ state: "Failed", message, rebootExpected });

  // Each list is one connection, which then drops. A number is a time without an answer.
  test.each([
    ["an expected reboot", "Upgrade", [[running], [], [REBOOT_LIMIT_MS - 1, done]], [REBOOTING]],
    ["a reboot before the first answer", "Rollback", [[], [done]], [REBOOTING]],
    [
      "a reboot that takes too long",
      "Upgrade",
      [[running], [REBOOT_LIMIT_MS + 1, done]],
      [REBOOTING, OVERDUE],
    ],
    ["a loss at another time", "Prep", [[{ state: "Running" }], [done]], [LOST]],
    ["a loss before Prep's first answer", "Prep", [[], [done]], [LOST]],
    [
      "an automatic rollback",
      "Upgrade",
      [[running], [failed("leaving", true)], [failed("back", false)]],
      [REBOOTING, REBOOTING, "Upgrade failed: back"],
    ],
  ])("through %s", async (_name, name, connections, expected) => {
    const said = [];
    jest.spyOn(console, "error").mockImplementation((line) => said.push(line));
    jest.spyOn(process.stdout, "write").mockReturnValue(true);
    const upgrades = {
      setStage: async () => ({ stage: name, changed: true }),
      async *watchUpgrade() {
        for (const step of connections.shift())
          if (typeof step === "number") await jest.advanceTimersByTimeAsync(step);
          else yield { upgrade: Upgrade.fromPartial({ stage: name, ...step }) };
        throw new ClientError("/watch", Status.UNAVAILABLE, "the connection was refused");
      },
    };
    await stage((work) => work({ upgrades }), name, { wait: true }).catch(({ message }) =>
      said.push(message),
    );
    expect(said).toEqual(expected);
  });
});
