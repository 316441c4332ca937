export { guestParts, type GuestParts } from "../tools/guest-parts.ts";
export { type Files, type OsCommit, writeFiles } from "./os.ts";
export { type Booted, chooseBootEntry, defaultBootEntry } from "./reboot-stand-in.ts";
export { createScratchHost, HOST_TOOLS, ScratchHost } from "./scratch-host.ts";
