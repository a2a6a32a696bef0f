// Shows the mood through OpenClaw's own Discord connection, so that no second session shares its token.

import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 1000;
// Discord allows five updates in twenty seconds.
const GAP_MS = 5000;
// OpenClaw clears the presence whenever it logs in again, and does not say when that is.
const RESEND_MS = 60_000;

export function presenceService(sidecar) {
  let running;
  return {
    id: "pulse-presence",
    start() {
      running = new AbortController();
      follow(sidecar, running.signal).catch(() => {}); // Only `stop` ends it.
    },
    stop: () => running?.abort(),
  };
}

async function follow(sidecar, signal) {
  const pause = (ms) => sleep(ms, undefined, { signal, ref: false });
  let file, written, shown;
  let resendAt = 0;
  let retryMs = GAP_MS;
  for (;;) {
    await pause(POLL_MS);
    const due = performance.now() >= resendAt;
    const mtime = file && (await stat(file).catch(() => undefined))?.mtimeMs;
    if (!due && mtime === written) continue;
    written = mtime;

    const { presence, state_file } = await sidecar.ask({ event: "presence" });
    file = state_file ?? file;
    if (!due && JSON.stringify(presence) === shown) continue;
    try {
      if (presence) await send(presence);
      [shown, resendAt, retryMs] = [JSON.stringify(presence), performance.now() + RESEND_MS, GAP_MS];
    } catch (error) {
      sidecar.report(`cannot set the Discord presence (${error.message})`);
      [resendAt, retryMs] = [performance.now() + retryMs, Math.min(2 * retryMs, RESEND_MS)];
    }
    await pause(GAP_MS);
  }
}

async function send({ status, text }) {
  const { callGatewayFromCli } = await import("openclaw/plugin-sdk/gateway-runtime");
  const params = { status, activityType: "custom", activityName: "Custom Status", activityState: text };
  const action = { channel: "discord", action: "set-presence", params, idempotencyKey: crypto.randomUUID() };
  await callGatewayFromCli("message.action", { json: true }, action);
}
