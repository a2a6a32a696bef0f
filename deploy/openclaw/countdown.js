// The most that one stall of the event loop counts toward a limit.
const TICK_MS = 100;

/**
 * Calls `expire` after `ms` of listening, unless the returned function is called first. A plain timer would
 * fire as soon as OpenClaw's own work let go of the event loop, ahead of an answer that was waiting in a pipe.
 * With `ref: false` it does not keep the process running.
 */
export function countDown(ms, expire, { ref = true } = {}) {
  const timer = setInterval(() => {
    if ((ms -= TICK_MS) > 0) return;
    clearInterval(timer);
    expire();
  }, TICK_MS);
  if (!ref) timer.unref();
  return () => clearInterval(timer);
}
