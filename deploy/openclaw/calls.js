// Has each tool call judged, and carries out Pulse's warnings and halts. A `turn` is one of `Turns.of`.

import { readSession } from "./sessions.js";

// Outside a chat nothing carries our notice, so the agent gets this many blocked rounds to say why it stops.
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

  /** A halt comes only from a finished call, so this hook, which fails closed, never waits for Pulse. */
  before(turn, event) {
    turn.wrapsCalls ||= event.toolName === "tool_call";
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
      if (answer.action !== "halt") return;
      turn.halt = answer;
      turn.grace = turn.message?.channel ? 0 : GRACE_ROUNDS;
      sidecar.warn(answer.notice);
    }
    turn.blockedRound = round;
    if (turn.grace <= 0) turn.aborting ??= this.#abort(turn, ctx);
    await turn.aborting;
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
  return {
    tool,
    args,
    result: parts.length ? text : (result ?? error),
    error: Boolean(error || result?.details?.exitCode),
    kind: result?.details?.status === "skipped" ? "cancelled" : undefined,
    seconds: (result?.details?.durationMs ?? 0) / 1000,
  };
}
