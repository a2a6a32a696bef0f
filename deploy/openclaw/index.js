// Pulse for OpenClaw. `pulse install openclaw` copies this folder, and adds the `pulse.json` that says how
// to run Pulse.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Calls } from "./calls.js";
import { Commands } from "./commands.js";
import { Inbox } from "./inbox.js";
import { presenceService } from "./presence.js";
import { restoreQueueMode } from "./queue.js";
import { Turns } from "./turns.js";
import { Workspaces } from "./workspaces.js";

// OpenClaw loads several copies of a plugin in one process, and one turn's hooks may reach different copies.
const SHARED = Symbol.for("pulse-sidecar.memory.2");

function register(api) {
  const memory = (globalThis[SHARED] ??= {
    copies: new Set(),
    sidecars: new Map(),
    turns: new Map(),
    waiting: [],
    dispatched: new Set(),
  });
  const warn = (text) => memory.copies.values().next().value?.logger.warn(text);
  const receipt = JSON.parse(readFileSync(join(api.rootDir, "pulse.json"), "utf8"));
  const workspaces = new Workspaces(receipt, memory.sidecars, warn);
  const turns = new Turns(workspaces, api.runtime, memory);
  const commands = new Commands(workspaces, turns, api.runtime);
  const inbox = new Inbox(workspaces, turns, commands, api.runtime, memory);
  const calls = new Calls(api.runtime);

  // OpenClaw answers an exception in some hooks by failing the tool, so none may leave ours.
  const safely = (handler) => async (event, ctx) => {
    try {
      return await handler(event, ctx);
    } catch (error) {
      [...workspaces.all][0]?.report(`a hook failed (${error})`);
      return undefined;
    }
  };
  const inTurn = (handler) => (event, ctx) => {
    const turn = turns.of(ctx);
    return turn && handler(turn, event, ctx);
  };

  const hooks = {
    message_received: (event, ctx) => inbox.noteDispatch(event, ctx),
    // The one hook that is awaited and also tells who wrote, and whether they are a bot.
    reply_dispatch: (event, ctx) => inbox.dispatch(event, ctx),
    before_prompt_build: inTurn((turn, event, ctx) => turns.prompt(turn, event, ctx)),
    before_agent_run: inTurn((turn) => turns.gate(turn)),
    model_call_started: inTurn((turn, event) => calls.modelCalled(turn, event)),
    before_tool_call: inTurn((turn, event) => calls.before(turn, event)),
    after_tool_call: inTurn((turn, event, ctx) => calls.after(turn, event, ctx)),
    agent_end: inTurn((turn, event, ctx) =>
      Promise.all([turns.end(turn, event), restoreQueueMode(api.runtime.agent.session, ctx.sessionKey)]),
    ),
    llm_output: inTurn((turn, event) => turns.output(turn, event)),
    reply_payload_sending(event) {
      const turn = memory.turns.get(event.runId);
      return turn && calls.sending(turn, event);
    },
  };
  for (const [name, handler] of Object.entries(hooks)) api.on(name, safely(handler));
  // OpenClaw does not await these two.
  api.on("before_message_write", ({ message }, ctx) => {
    const turn = turns.activeIn(ctx.sessionKey);
    if (turn) calls.answered(turn, message);
  });
  api.on("tool_result_persist", ({ message }, ctx) => {
    const turn = turns.activeIn(ctx.sessionKey);
    if (turn) calls.saving(turn, message);
  });
  api.registerAgentToolResultMiddleware(
    safely(inTurn((turn, event, ctx) => calls.result(turn, event, ctx))),
    {
      runtimes: ["openclaw", "codex"],
    },
  );
  api.registerHook(
    "message:received",
    safely((event) => inbox.overhear(event)),
    { name: "pulse-overhear" },
  );
  for (const command of commands.definitions()) api.registerCommand(command);

  const stopAll = () => Promise.all([...memory.sidecars.values()].map((sidecar) => sidecar.stop()));
  if (workspaces.forPresence) api.registerService(presenceService(workspaces.forPresence));
  api.registerService({
    id: "pulse",
    start: () => workspaces.all.forEach((sidecar) => sidecar.warmUp()),
    stop: stopAll,
  });
  // `openclaw agent --local` runs no services.
  memory.copies.add(api);
  api.lifecycle?.onDispose?.(async () => {
    if (memory.copies.size === 1) await stopAll();
    memory.copies.delete(api);
  });
}

export default { id: "pulse", name: "Pulse", register };
