// Lends a session the router's queue mode for one message. The user's own choice is kept in the same
// session entry, by the same write, so that not even a crash can lose it.

export async function lendQueueMode(sessions, sessionKey, queueMode) {
  await patch(sessions, sessionKey, (entry) => ({
    queueMode,
    pluginExtensions: { ...entry.pluginExtensions, pulse: { lent: queueMode, own: entry.queueMode ?? null } },
  }));
}

export async function restoreQueueMode(sessions, sessionKey) {
  if (!sessionKey || !sessions.getSessionEntry(address(sessionKey))?.pluginExtensions?.pulse) return;
  await patch(sessions, sessionKey, ({ queueMode, pluginExtensions: { pulse: loan, ...others } = {} }) => ({
    // Any other mode is one that the user has chosen since.
    queueMode: loan && queueMode === loan.lent ? (loan.own ?? undefined) : queueMode,
    pluginExtensions: others,
  }));
}

function patch(sessions, sessionKey, update) {
  return sessions.patchSessionEntry({ ...address(sessionKey), preserveActivity: true, update });
}

function address(sessionKey) {
  return { agentId: /^agent:([^:]+):/.exec(sessionKey)?.[1], sessionKey };
}
