import { showLive, showOnce } from "../display.ts";
import type { Session } from "../session.ts";
import { renderRollout } from "./render/index.ts";
import { fetchRollout, follow } from "./read.ts";

export async function show(session: Session, name: string): Promise<void> {
  await showOnce(await fetchRollout(session, name), renderRollout, session.format);
}

export function watch(session: Session, name: string): Promise<void> {
  return showLive(follow(session, name), renderRollout, session.format);
}
