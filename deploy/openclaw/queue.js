// Gives a session the router's queue mode for one message. The user's own choice is kept in the same
// session entry, by the same write, so that not even a crash can lose it.

import { patchSession, readSession } from "./sessions.js";

export async function overrideQueueMode(sessions, sessionKey, queueMode) {
  await patchSession(sessions, sessionKey, (entry) => ({
    queueMode,
    pluginExtensions: { ...entry.pluginExtensions, pulse: { lent: queueMode, own: entry.queueMode ?? null } },
  }));
}

export async function restoreQueueMode(sessions, sessionKey) {
  if (!sessionKey || !(await readSession(sessions, sessionKey))?.pluginExtensions?.pulse) return;
  await patchSession(sessions, sessionKey, ({ queueMode, pluginExtensions: { pulse, ...others } = {} }) => ({
    // Any other mode is one that the user has chosen since.
    queueMode: pulse && queueMode === pulse.lent ? (pulse.own ?? undefined) : queueMode,
    pluginExtensions: others,
  }));
}
