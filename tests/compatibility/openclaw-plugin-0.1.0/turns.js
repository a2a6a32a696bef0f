// OpenClaw's hooks, translated into Pulse's events.

// Far more turns, and more waiting messages, than a gateway has in flight.
const REMEMBERED = 500;
// A message that OpenClaw rewrote, such as a skill's command, is known by having only just arrived.
const JUST_NOW_MS = 30_000;
// Outside a chat nothing carries our notice, so the agent gets this many blocked calls to say why it stops.
const GRACE_CALLS = 3;
// Sessions whose turns answer the agent itself, and so need no mood.
const INWARD = /:(subagent|active-memory|internal-session-effects):/;
// What the agent says when it has chosen not to answer.
const SILENCE = /^\s*(NO_REPLY|HEARTBEAT_OK)\s*$/;
// OpenClaw puts this before the words of a turn that follows an aborted one.
const HOST_NOTE = /^Note: The previous agent run was .*\n\n/;

export class Turns {
  /** `memory` holds the `turns` by run id, and the messages that are `waiting` to begin one. */
  constructor(sidecar, runtime, memory) {
    Object.assign(this, { sidecar, runtime }, memory);
  }

  isBusy(session) {
    return this.turns.values().some((turn) => turn.session === session && turn.active);
  }

  /** A message from a channel. One that is steered into a running turn is heard nowhere else. */
  message(event, ctx) {
    // A message's id is unique only within its chat, and all direct chats share one session.
    const channel = [ctx.channelId, ctx.conversationId].filter(Boolean).join(":");
    const message = {
      session: ctx.sessionKey ?? event.sessionKey ?? channel,
      id: `${channel}:${event.messageId ?? crypto.randomUUID()}`,
      text: event.content ?? "",
      author: event.senderId,
      channel,
      private: !event.isGroup,
    };
    const answer = this.sidecar.ask({ event: "message", ...message });
    if (this.waiting.push({ ...message, answer, at: Date.now() }) > REMEMBERED) this.waiting.shift();
    return answer;
  }

  async prompt(event, ctx) {
    const turn = this.#turn(ctx);
    turn.active = true;
    if (INWARD.test(turn.session)) return undefined;

    const fromPerson = ctx.trigger === "user" && (ctx.inputProvenance?.kind ?? "external_user") === "external_user";
    if (fromPerson) turn.message ??= this.#messageBehind(event, ctx, turn.session);
    const [heard, now] = await Promise.all([turn.message?.answer, this.sidecar.ask({ event: "prompt" })]);
    return { appendSystemContext: now.mood, appendContext: heard?.guidance };
  }

  /** A halt comes only from a finished call, so this hook, which fails closed, never waits for Pulse. */
  beforeTool(_event, ctx) {
    const halt = this.turns.get(ctx.runId)?.halt;
    return halt && { block: true, blockReason: halt.instruction };
  }

  /** Has a call judged, and adds any warning to the result before the model reads it. */
  async toolResult(event, ctx) {
    const turn = this.#turn(ctx);
    const { toolName, args, result, isError } = event;
    await this.#judge(turn, ctx, event.toolCallId, callOf(toolName, args, result, isError));
    const text = turn.instruction;
    turn.instruction = undefined;
    return text && { result: { ...result, content: [...(result.content ?? []), { type: "text", text }] } };
  }

  /** Blocked, invalid and unknown calls never reach `toolResult`. The rest are already judged. */
  async afterTool(event, ctx) {
    const { toolCallId, toolName, params, result, error } = event;
    if (toolCallId?.startsWith("tool_search_code:")) return; // The inner half of a wrapped call.
    await this.#judge(this.#turn(ctx), ctx, toolCallId, callOf(toolName, params, result, error));
  }

  async reply(event, ctx) {
    const { session, message } = this.#turn(ctx);
    const text = event.assistantTexts.filter((part) => !SILENCE.test(part)).join("\n\n");
    if (!message || !text) return;
    const place = { channel: message.channel, private: message.private };
    await this.sidecar.ask({ event: "reply", session, id: ctx.runId, text, ...place });
  }

  end(_event, ctx) {
    this.#turn(ctx).active = false;
  }

  /** Says why the run was stopped, in place of OpenClaw's notice that something went wrong. */
  sending(event) {
    const turn = this.turns.get(event.runId);
    if (!turn?.halt || turn.told || event.kind !== "final") return undefined;
    turn.told = true;
    const text = [!turn.aborted && event.payload.text, turn.halt.notice].filter(Boolean).join("\n\n");
    return { payload: { ...event.payload, text } };
  }

  #turn(ctx) {
    if (!this.turns.has(ctx.runId)) {
      this.turns.set(ctx.runId, { session: ctx.sessionKey ?? ctx.sessionId ?? "main", judged: new Set() });
      if (this.turns.size > REMEMBERED) this.turns.delete(this.turns.keys().next().value);
    }
    return this.turns.get(ctx.runId);
  }

  /** The message that a person's turn answers. In a queue that is not always the latest one. */
  #messageBehind(event, ctx, session) {
    const text = (event.currentUserMessage ?? event.prompt).replace(HOST_NOTE, "");
    const waiting = this.waiting.filter((message) => message.session === session);
    const senders = waiting.filter((message) => message.author === ctx.senderId);
    const isQuoted = (message) => message.text && text.includes(message.text);
    const found =
      senders.findLast(isQuoted) ??
      senders.findLast((message) => ctx.senderId || Date.now() - message.at < JUST_NOW_MS) ??
      waiting.findLast(isQuoted);
    if (found) this.waiting.splice(this.waiting.indexOf(found), 1);
    if (found || ctx.senderId) return found;

    // `openclaw agent` passes through no channel, so this is the first that Pulse hears of it.
    const message = { session, id: ctx.runId, text, private: true };
    return { ...message, answer: this.sidecar.ask({ event: "message", ...message }) };
  }

  async #judge(turn, ctx, id, call) {
    // A call with no run is the operator's own, made through the gateway's API.
    if (!ctx.runId || (id && turn.judged.delete(id))) return;
    turn.judged.add(id);
    if (turn.halt) {
      turn.grace -= 1;
    } else {
      const answer = await this.sidecar.ask({ event: "after_tool", session: turn.session, run: ctx.runId, ...call });
      turn.instruction = answer.instruction ?? turn.instruction;
      if (answer.action !== "halt" || turn.halt) return;
      turn.halt = answer;
      turn.grace = turn.message?.channel ? 0 : GRACE_CALLS;
      this.sidecar.logger.warn(answer.notice);
    }
    if (turn.grace === 0) await this.#abort(turn, ctx);
  }

  /** Blocking a call does not end a run. Should this experimental helper go, calls are still blocked. */
  async #abort(turn, ctx) {
    const { abortAgentHarnessRun } = await import("openclaw/plugin-sdk/agent-harness-runtime");
    // The helper ends whichever run the session has, and by now that could be the next one.
    turn.aborted = turn.active !== false && abortAgentHarnessRun(ctx.sessionId);

    // OpenClaw does not report an aborted sub-agent, and whoever started it would wait for ever.
    const { agent, system } = this.runtime;
    const sessionKey = agent.session.getSessionEntry({ agentId: ctx.agentId, sessionKey: turn.session })?.spawnedBy;
    if (turn.aborted && sessionKey) {
      system.enqueueSystemEvent(`A sub-agent of yours will not report back. ${turn.halt.notice}`, { sessionKey });
      system.requestHeartbeat({ source: "background-task", intent: "immediate", sessionKey });
    }
  }
}

/** A call as the governor wants it: unwrapped, and with its text apart from its timings. */
function callOf(tool, args, result, error) {
  if (tool === "tool_call" && typeof args?.id === "string") {
    return callOf(args.id.split(":").at(-1), args.args, result?.details?.result ?? result, error);
  }
  const parts = Array.isArray(result?.content) ? result.content : [];
  return {
    tool,
    args,
    // The end of an image tells it from another as well as the whole would.
    result: parts.length ? parts.map((part) => part.text ?? part.data?.slice(-2000)).join("\n") : (result ?? error),
    error: Boolean(error || result?.details?.exitCode),
    seconds: (result?.details?.durationMs ?? 0) / 1000,
  };
}
