// Has each tool call judged, and carries out Pulse's warnings and halts. A `turn` is one of `Turns.of`.

import { readSession } from "./sessions.js";

// Outside a chat nothing carries our notice, so the agent gets this many blocked rounds to say why it stops.
// It gets them in a chat too, if Pulse says that it may still answer.
const GRACE_ROUNDS = 3;
// How the id of a call begins when a Code Mode script or the `tool_call` wrapper made it.
const NESTED = "tool_search_code:";
// The end of an image tells it from another as well as the whole would.
const IMAGE_END = 2000;

export class Calls {
  constructor(runtime) {
    this.runtime = runtime;
  }

  /** The calls that the model asks for in one answer are one round. */
  modelCalled(turn, event) {
    turn.round = event.callId;
  }

  /**
   * A model's answer is saved before its calls run, and is the only word of tokens in mid-turn. The turn's
   * sum is sent, so a report that Pulse missed is made good by the next.
   */
  answered(turn, { role, usage }) {
    if (role !== "assistant" || !usage?.totalTokens) return;
    const { sidecar, session, run, id } = turn;
    turn.tokens = (turn.tokens ?? 0) + usage.totalTokens;
    sidecar.ask({ event: "tokens_used", session, run, id, tokens: turn.tokens });
  }

  /**
   * Pulse is asked, since a sub-agent or another conversation may have reached a limit. This hook fails
   * closed, but `ask` gives up long before OpenClaw would.
   */
  async before(turn, event) {
    turn.wrapsCalls ||= event.toolName === "tool_call";
    const { sidecar, session, run } = turn;
    if (!turn.halt) this.#heed(turn, await sidecar.ask({ event: "before_tool", session, run }));
    return turn.halt && { block: true, blockReason: turn.halt.instruction };
  }

  /** A result is on its way to the model. Adds any warning, including one for a call that a script made. */
  async result(turn, { toolCallId, toolName, args, result, isError }, ctx) {
    await this.#judge(turn, ctx, toolCallId, callOf(toolName, args, result, isError));
    const added = takeInstruction(turn);
    return added && { result: { ...result, content: [...(result.content ?? []), added] } };
  }

  /**
   * An invalid call never reaches `result`, so a loop of them would be halted unwarned. Its warning goes on
   * the next one as that is saved. It is added in place, because a returned copy reaches only the transcript.
   */
  saving(turn, message) {
    const added = message.isError && Array.isArray(message.content) && takeInstruction(turn);
    if (added) message.content.push(added);
  }

  /** For the calls that never reach `result`: blocked, invalid and unknown ones, and those of a script. */
  async after(turn, { toolCallId, toolName, params, result, error }, ctx) {
    if (turn.wrapsCalls && toolCallId?.startsWith(NESTED)) return; // It is judged with its wrapper.
    await this.#judge(turn, ctx, toolCallId, callOf(toolName, params, result, error));
  }

  /** Says why the run was stopped, in place of OpenClaw's notice that something went wrong. */
  sending(turn, { kind, payload }) {
    if (!turn.halt || turn.told || kind !== "final") return undefined;
    turn.told = true;
    const text = [!turn.aborted && payload.text, turn.halt.notice].filter(Boolean).join("\n\n");
    return { payload: { ...payload, text } };
  }

  async #judge(turn, ctx, id, call) {
    if (id && turn.judged.delete(id)) return; // Most calls reach both `result` and `after`.
    if (!id?.startsWith(NESTED)) turn.judged.add(id);
    const { sidecar, session, run, round } = turn;
    if (turn.halt) {
      if (round === undefined || round !== turn.blockedRound) turn.grace -= 1;
    } else {
      const answer = await sidecar.ask({ event: "after_tool", session, run, round, ...call });
      if (turn.halt) return;
      turn.instruction = answer.instruction ?? turn.instruction;
      this.#heed(turn, answer);
      if (!turn.halt) return;
    }
    turn.blockedRound = round;
    if (turn.grace <= 0) turn.aborting ??= this.#abort(turn, ctx);
    await turn.aborting;
  }

  #heed(turn, answer) {
    if (turn.halt || answer.action !== "halt") return;
    turn.halt = answer;
    turn.blockedRound = turn.round;
    turn.grace = turn.message?.channel && !answer.may_answer ? 0 : GRACE_ROUNDS;
    turn.sidecar.warn(answer.notice);
  }

  /** Blocking a call does not end a run. Should this experimental helper go, calls are still blocked. */
  async #abort(turn, ctx) {
    const { abortAgentHarnessRun } = await import("openclaw/plugin-sdk/agent-harness-runtime");
    // The helper ends whichever run the session has, and by now that could be the next one.
    turn.aborted = turn.active !== false && abortAgentHarnessRun(ctx.sessionId);

    // OpenClaw does not report an aborted sub-agent, and whoever started it would wait for ever.
    const { agent, system } = this.runtime;
    const sessionKey = turn.aborted && (await readSession(agent.session, turn.sessionKey))?.spawnedBy;
    if (sessionKey) {
      system.enqueueSystemEvent(`A sub-agent of yours will not report back. ${turn.halt.notice}`, {
        sessionKey,
      });
      system.requestHeartbeat({ source: "background-task", intent: "immediate", sessionKey });
    }
  }
}

/** The turn's unread instruction, as a part of a result. */
function takeInstruction(turn) {
  const text = turn.instruction;
  turn.instruction = undefined;
  return text && { type: "text", text };
}

/** A call as the governor wants it: unwrapped, and with its text apart from its timings. */
function callOf(tool, args, result, error) {
  if (tool === "tool_call" && typeof args?.id === "string") {
    return callOf(args.id.split(":").at(-1), args.args, result?.details?.result ?? result, error);
  }
  const parts = Array.isArray(result?.content) ? result.content : [];
  const text = parts.map((part) => part.text ?? part.data?.slice(-IMAGE_END)).join("\n");
  const exitCode = result?.details?.exitCode;
  return {
    tool,
    args,
    result: parts.length ? text : (result ?? error),
    // It is not known for 1, which is also how `grep` says "no match" and `diff` says "they differ".
    error: exitCode === 1 ? null : Boolean(error || exitCode),
    kind: result?.details?.status === "skipped" ? "cancelled" : undefined,
    seconds: (result?.details?.durationMs ?? 0) / 1000,
  };
}
