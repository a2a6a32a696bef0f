// Pulse for OpenClaw. `pulse install openclaw` copies this folder, and adds the `pulse.json` that says how
// to run Pulse.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { presenceService } from "./presence.js";
import { lendQueueMode, restoreQueueMode } from "./queue.js";
import { Sidecar } from "./sidecar.js";
import { Turns } from "./turns.js";

// OpenClaw loads several copies of a plugin in one process, and one turn's hooks may reach different copies.
const SHARED = Symbol.for("pulse-sidecar.memory.1");

function register(api) {
  const { command, presence } = JSON.parse(readFileSync(join(api.rootDir, "pulse.json"), "utf8"));
  const sidecar = new Sidecar(command, api.logger);
  const turns = new Turns(sidecar, api.runtime, (globalThis[SHARED] ??= { waiting: [], turns: new Map() }));

  // OpenClaw answers an exception in some hooks by failing the tool, so none may leave ours.
  const safely = (handler) => async (event, ctx) => {
    try {
      return await handler(event, ctx);
    } catch (error) {
      sidecar.report(`a hook failed (${error})`);
      return undefined;
    }
  };
  const restoreQueue = safely((_event, ctx) => restoreQueueMode(api.runtime.agent.session, ctx.sessionKey));

  const hooks = {
    async before_dispatch(event, ctx) {
      await restoreQueue(event, ctx);
      const { queue_mode } = await turns.message(event, ctx);
      // A queue mode matters only to a message that arrives during a run.
      if (queue_mode && turns.isBusy(ctx.sessionKey)) {
        await lendQueueMode(api.runtime.agent.session, ctx.sessionKey, queue_mode);
      }
    },
    before_prompt_build: (event, ctx) => turns.prompt(event, ctx),
    before_tool_call: (event, ctx) => turns.beforeTool(event, ctx),
    after_tool_call: (event, ctx) => turns.afterTool(event, ctx),
    llm_output: (event, ctx) => turns.reply(event, ctx),
    async agent_end(event, ctx) {
      turns.end(event, ctx);
      await restoreQueue(event, ctx);
    },
    reply_payload_sending: (event) => turns.sending(event),
  };
  for (const [name, handler] of Object.entries(hooks)) api.on(name, safely(handler));
  api.registerAgentToolResultMiddleware(
    safely((event, ctx) => turns.toolResult(event, ctx)),
    { runtimes: ["openclaw", "codex"] },
  );
  if (presence) api.registerService(presenceService(sidecar));
}

export default { id: "pulse", name: "Pulse", register };
