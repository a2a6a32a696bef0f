// OpenClaw's record of a session. The two calls for it have new names from the releases of 2027.

export async function readSession(sessions, sessionKey) {
  const where = address(sessionKey);
  return sessions.getSessionEntryAsync
    ? sessions.getSessionEntryAsync(where)
    : sessions.getSessionEntry(where);
}

/** `change` is given the entry, and returns the fields to write. */
export async function patchSession(sessions, sessionKey, change) {
  const where = { ...address(sessionKey), preserveActivity: true };
  if (!sessions.prepareSessionEntryPatch) return sessions.patchSessionEntry({ ...where, update: change });
  const patch = () => sessions.prepareSessionEntryPatch({ ...where, prepare: change });
  return patch().catch(patch); // It rejects if a running turn wrote the entry meanwhile.
}

export function agentOf(sessionKey) {
  return /^agent:([^:]+):/.exec(sessionKey)?.[1];
}

function address(sessionKey) {
  return { agentId: agentOf(sessionKey), sessionKey };
}
