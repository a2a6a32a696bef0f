// Follows each turn from its message to its reply, and gives its prompt the mood and the guidance.

import { isFromHost, placeOf } from "./messages.js";
import { agentOf, readSession } from "./sessions.js";

// Far more turns, and more waiting messages, than a gateway has in flight.
const REMEMBERED = 500;
// A message that OpenClaw rewrote, such as a skill's command, is known by having only just arrived.
const JUST_NOW_MS = 30_000;
// Sessions whose turns answer the agent itself, and so need no mood.
const INTERNAL_SESSION = /:(subagent|active-memory|internal-session-effects):/;
// The session that all direct chats share, unless the owner has set another `dmScope`.
const SHARED_SESSION = /^agent:[^:]+:main$|^global$/;
// What the agent says when it has chosen not to answer.
const SILENCE = /^\s*(NO_REPLY|HEARTBEAT_OK)\s*$/;
// OpenClaw puts this before the words of a turn that follows an aborted one.
const HOST_NOTE = /^Note: The previous agent run was .*\n\n/;
// A cron job's prompt opens with `[cron:ID NAME]`.
const CRON_NAME = /^\[cron:\S+ ([^\]\n]+)\]/m;

export class Turns {
  /** `turns` are by run id. `waiting` holds the messages whose turns have not begun. */
  constructor(workspaces, runtime, { turns, waiting }) {
    Object.assign(this, { workspaces, runtime, turns, waiting });
  }

  /**
   * The turn that a hook belongs to. Pulse knows it as `session` and, if it is apart from the session's own
   * run, as `run`. There is none for an agent without Pulse, or for a call that the operator makes directly.
   */
  of(ctx) {
    const sidecar = this.workspaces.of(ctx);
    if (sidecar && ctx.runId && !this.turns.has(ctx.runId)) {
      const sessionKey = ctx.sessionKey ?? ctx.sessionId ?? "main";
      this.turns.set(ctx.runId, {
        id: ctx.runId,
        sidecar,
        sessionKey,
        session: sessionKey,
        run: `turn:${ctx.runId}`,
        judged: new Set(),
        replies: 0,
      });
      if (this.turns.size > REMEMBERED) this.turns.delete(this.turns.keys().next().value);
    }
    return this.turns.get(ctx.runId);
  }

  activeIn(sessionKey) {
    return this.turns.values().find((turn) => turn.sessionKey === sessionKey && turn.active);
  }

  /** Sent as it arrives, since a message that is steered into a running turn is heard nowhere else. */
  message(sidecar, message, words) {
    const answer = sidecar.ask({ event: "message", ...message });
    if (this.waiting.push({ ...message, words, answer, at: Date.now() }) > REMEMBERED) this.waiting.shift();
    return answer;
  }

  /** A person's latest message in a session that has begun no turn, as a typed command never does. */
  lastWaiting(session, platform, author) {
    return this.waiting.findLast((m) => m.session === session && m.platform === platform && m.author === author);
  }

  /** OpenClaw builds the prompt again if it retries the turn, or throws a draft away. */
  async prompt(turn, event, ctx) {
    turn.active = true;
    turn.draft = undefined;
    if (INTERNAL_SESSION.test(turn.sessionKey)) {
      // A halt is listed under the session's name, and this one's key would tell its owner nothing.
      turn.session = `sub-agent of ${ctx.agentId ?? agentOf(turn.sessionKey)}`;
      const parent = await this.#parentOf(turn);
      if (parent) Object.assign(turn, { session: parent.session, run: turn.sessionKey });
      return undefined;
    }
    turn.message ??= this.#cause(turn, event, ctx);
    const { sidecar, message } = turn;
    const heard = await message?.answer;
    const [{ mood }, isApart] = await Promise.all([
      heard?.mood ? heard : sidecar.ask({ event: "prompt", ...audienceOf(turn) }),
      this.#isApart(turn, ctx),
    ]);
    // A turn that only brings a sub-agent's report stays under the limits of the turn that started it.
    const isReport = !message && ctx.trigger === "user";
    turn.run = isApart ? `${isReport ? "" : "turn:"}${ctx.runId}` : undefined;
    turn.refusal = message?.scheduled && heard?.action === "halt" ? heard.notice : undefined;
    return { appendSystemContext: mood, appendContext: heard?.guidance };
  }

  /** `before_agent_run`, which follows `prompt`. It ends scheduled turns that only repeat one reply. */
  gate({ refusal }) {
    return refusal ? { outcome: "block", reason: refusal, message: refusal } : { outcome: "pass" };
  }

  /** `agent_end`. It comes before or after `output`, by the runtime, and a turn that fails may have no output. */
  async end(turn, event) {
    turn.active = false;
    if (turn.run) await turn.sidecar.ask({ event: "run_ended", session: turn.session, run: turn.run });
    else if (!event.success) await turn.sidecar.ask({ event: "reply", session: turn.session, text: "" });
    if (turn.draft) await this.output(turn, turn.draft);
  }

  /** `llm_output`, which fires for every draft. Only the one with which the turn ends is its reply. */
  async output(turn, event) {
    turn.draft = turn.active ? event : undefined;
    if (!turn.active) await this.#reply(turn, event);
  }

  async #reply(turn, event) {
    const { session, message = {} } = turn;
    if (turn.run && !turn.message) return;
    const said = turn.message ? event.assistantTexts.filter((part) => !SILENCE.test(part)) : [];
    const { channel, platform, author: to } = message;
    const place = { channel, private: message.private, platform, to };
    // A turn that failed and was retried ends twice, and its second reply is not a repeat of the first.
    const id = turn.replies++ ? `${turn.id}:${turn.replies}` : turn.id;
    await turn.sidecar.ask({ event: "reply", session, id, text: said.join("\n\n"), ...place });
  }

  /** The turn that started a sub-agent, if it has the same workspace. Their tokens are counted together. */
  async #parentOf({ sidecar, sessionKey }) {
    const parentKey = (await readSession(this.runtime.agent.session, sessionKey))?.spawnedBy;
    return [...this.turns.values()].findLast((turn) => turn.sessionKey === parentKey && turn.sidecar === sidecar);
  }

  /** Whether the turn needs a run of its own, in place of the session's. */
  async #isApart({ sidecar, session, message }, ctx) {
    if (message?.scheduled || message?.bot) return false;
    // Upkeep, such as saving memories, runs between a person's message and their turn.
    if (ctx.trigger !== "user") return true;
    // A message that waited in a queue was heard before the turn ahead of it was halted, and so lifted nothing.
    return (await sidecar.ask({ event: "before_tool", session })).action === "halt";
  }

  /** The message or schedule that began a turn, with Pulse's answer to it. Nothing if OpenClaw began it. */
  #cause(turn, event, ctx) {
    const send = (fields) => {
      const message = { session: turn.session, id: ctx.runId, ...fields };
      return { ...message, answer: turn.sidecar.ask({ event: "message", ...message }) };
    };
    if (ctx.trigger === "cron" || ctx.trigger === "heartbeat") {
      // All the runs of one job are one session to Pulse, so that it notices turns that keep failing.
      // A heartbeat has a person's session key, and must not disturb their run.
      turn.session = `${turn.sessionKey.replace(/:run:[^:]+$/, "")}:scheduled`;
      return send({ text: event.prompt, scheduled: true, title: scheduleTitle(event.prompt, ctx) });
    }
    if (ctx.trigger !== "user" || isFromHost(ctx.inputProvenance)) return undefined;

    const text = (event.currentUserMessage ?? event.prompt).replace(HOST_NOTE, "");
    const found = this.#takeWaiting(turn.sessionKey, ctx.senderId, text);
    // `openclaw agent` passes through no channel, so this is the first that Pulse hears of it.
    return found ?? (ctx.senderId ? undefined : send({ text, private: true }));
  }

  /** In a queue, the message that a turn answers is not always the latest one. */
  #takeWaiting(session, sender, prompt) {
    const waiting = this.waiting.filter((message) => message.session === session);
    const fromSender = waiting.filter((message) => message.author === sender);
    const isQuoted = (message) => message.words && prompt.includes(message.words);
    const found =
      fromSender.findLast(isQuoted) ??
      fromSender.findLast((message) => sender || Date.now() - message.at < JUST_NOW_MS) ??
      waiting.findLast((message) => isQuoted(message) && !(sender && message.private));
    if (found) this.waiting.splice(this.waiting.indexOf(found), 1);
    return found;
  }
}

/** Without a message Pulse goes by the session, unless the last to write there may be someone else. */
function audienceOf({ session, message }) {
  if (message) return { session, author: message.author, platform: message.platform, ...placeOf(message) };
  return SHARED_SESSION.test(session) ? {} : { session };
}

function scheduleTitle(prompt, ctx) {
  const name = ctx.trigger === "cron" && CRON_NAME.exec(prompt)?.[1];
  return name ? `cron ${name}` : `${ctx.trigger} of ${ctx.agentId ?? agentOf(ctx.sessionKey)}`;
}
