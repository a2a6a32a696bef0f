// Hears each incoming message once: as one for the agent, or as one that was only said in the room.

import { countDown } from "./countdown.js";
import { dispatchedMessage, overheardMessage, wordsOf } from "./messages.js";
import { Names } from "./names.js";
import { overrideQueueMode, restoreQueueMode } from "./queue.js";

// OpenClaw fires both of its hooks for a dispatched message at once, and awaits neither.
const BOTH_HOOKS_MS = 500;

export class Inbox {
  /** `dispatched` holds the messages of the last moment that are on their way to the agent. */
  constructor(workspaces, turns, commands, runtime, { dispatched }) {
    Object.assign(this, { workspaces, turns, commands, runtime, dispatched, names: new Names(runtime) });
  }

  /** Returns OpenClaw's word for "do not answer" to a command of Pulse's, and to bots in an endless exchange. */
  async dispatch(event, hook) {
    const sidecar = this.workspaces.of({ agentId: event.ctx.AgentId, sessionKey: event.sessionKey });
    if (!sidecar || event.isTailDispatch) return undefined; // A tail is the rest of a message already heard.
    const message = dispatchedMessage(event, this.names.of(event.ctx, hook.cfg));
    const reply = await this.commands.afterMention(sidecar, message, event.ctx, hook.cfg);
    if (reply) return handled(hook, "completed", "pulse_command", hook.dispatcher.sendFinalReply(reply));
    const { action, queue_mode } = await this.turns.message(sidecar, message, wordsOf(event.ctx));
    if (message.bot && action === "halt") return handled(hook, "skipped", "pulse_bot_loop", false);
    const sessions = this.runtime.agent.session;
    await restoreQueueMode(sessions, message.session);
    // A queue mode matters only to a message that arrives during a run.
    if (queue_mode && this.turns.activeIn(message.session))
      await overrideQueueMode(sessions, message.session, queue_mode);
    return undefined;
  }

  /** `message_received`, which fires only for a message that is dispatched. */
  noteDispatch(event, ctx) {
    const key = keyOf({ ...ctx, messageId: event.messageId });
    this.dispatched.add(key);
    countDown(4 * BOTH_HOOKS_MS, () => this.dispatched.delete(key), { ref: false });
  }

  /** `message:received`, which fires for every message. Pulse drops this one unless the owner has opted in. */
  overhear(event) {
    const sidecar = this.workspaces.of(event);
    const [key, message] = [keyOf(event.context), overheardMessage(event)];
    const send = () => this.dispatched.has(key) || sidecar?.ask({ event: "message", ...message });
    countDown(BOTH_HOOKS_MS, send, { ref: false });
  }
}

function handled(hook, outcome, reason, queuedFinal) {
  hook.recordProcessed(outcome, { reason });
  hook.markIdle("message_completed");
  return { handled: true, queuedFinal, counts: hook.dispatcher.getQueuedCounts() };
}

function keyOf({ channelId, accountId, conversationId, messageId }) {
  return JSON.stringify([channelId, accountId, conversationId, messageId]);
}
