import { expect, test } from "@jest/globals";
import { blackoutOf } from "./blackout.ts";
import { stage } from "../../model/testing/builders.ts";
import { windowsAt } from "./windows.ts";

const OFFICE = '- { kind: allow, schedule: "0 9 * * 1-5", duration: 8h, timeZone: Europe/Berlin }\n';
const HOLIDAYS = '- { kind: deny, schedule: "0 0 24 12 *", duration: 216h }\n';

test.each([
  ["no windows are always open", "", "2026-01-03T00:00:00Z", "open"],
  ["a window opens on the second", OFFICE, "2026-01-05T08:00:00Z", "open"],
  ["and not a moment before", OFFICE, "2026-01-05T07:59:59.999Z", "2026-01-05T08:00:00Z"],
  ["it lasts to its last moment", OFFICE, "2026-01-05T15:59:59.999Z", "open"],
  ["and no longer", OFFICE, "2026-01-05T16:00:00Z", "2026-01-06T08:00:00Z"],
  ["it follows the zone into summer time", OFFICE, "2026-03-28T12:00:00Z", "2026-03-30T07:00:00Z"],
  ["a deny alone leaves the rest open", HOLIDAYS, "2026-12-23T23:59:59Z", "open"],
  [
    "a deny wins, and the next allow is awaited",
    OFFICE + HOLIDAYS,
    "2026-12-28T10:00:00Z",
    "2027-01-04T08:00:00Z",
  ],
  [
    "CRLF and a comment change nothing",
    `# ours\n${OFFICE}`.replaceAll("\n", "\r\n"),
    "2026-01-05T08:00:00Z",
    "open",
  ],
  [
    "a deny without end",
    '[{"kind":"deny","schedule":"* * * * *","duration":"1h"}]',
    "2026-01-05T08:00:00Z",
    "never",
  ],
  [
    "a day that never comes",
    '[{"kind":"allow","schedule":"0 0 30 2 *","duration":"1h"}]',
    "2026-01-05T08:00:00Z",
    "never",
  ],
])("%s", (_name, text, now, expected) => {
  const blackout = blackoutOf({ stage: stage(), windows: windowsAt(text, Date.parse(now)) });
  const until =
    blackout?.endsAt === undefined ? "never" : new Date(blackout.endsAt).toISOString().replace(".000", "");
  expect(blackout ? until : "open").toBe(expected);
});

test.each([
  [OFFICE.replace("Berlin", "Atlantis"), "0.timeZone: must be a time zone"],
  [OFFICE.replace("0 9", "0 25"), "hour"],
  [OFFICE.replace("0 9 ", ""), "five fields"],
  [OFFICE.replace("8h", "1d"), "0.duration: must be a duration"],
  [OFFICE.replace("timeZone", "zone"), "zone"],
  ["weekdays", "expected array"],
  ["[", "line 1"],
])("%j is refused", (text, cause) => {
  expect(windowsAt(text, 0).error).toContain(cause);
});

test.each([
  ["an allow ends", OFFICE, "2026-01-05T10:00:00Z", "2026-01-05T16:00:00Z"],
  ["a deny begins", HOLIDAYS, "2026-12-01T00:00:00Z", "2026-12-24T00:00:00Z"],
  ["they open", OFFICE, "2026-01-05T07:00:00Z", "2026-01-05T08:00:00Z"],
])("what the windows say holds until %s", (_name, text, now, until) => {
  expect(windowsAt(text, Date.parse(now)).validUntil).toBe(Date.parse(until));
});
