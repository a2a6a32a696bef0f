// Asks one workspace's Pulse about events, in order. It never throws, and never holds a turn for long.

import { setTimeout as sleep } from "node:timers/promises";

import { Child } from "./child.js";
import { countDown } from "./countdown.js";

const LIMITS = {
  // Pulse gives up on an event by itself before this, so only a process that is truly hung is killed.
  answerMs: 5000,
  // After a failure, a hook waits only this long until Pulse has answered again.
  afterFailureMs: 500,
  // Loading the encoder takes a second, or far longer on a machine that is starting up. No hook waits for it all.
  startMs: 30_000,
  // The least time from one start to the next doubles between these, until a child has lasted `stableMs`.
  firstPauseMs: 250,
  longestPauseMs: 30_000,
  stableMs: 60_000,
  // OpenClaw gives a plugin five seconds to stop.
  stopMs: 3000,
  // Hours of a busy room, in a few megabytes.
  backlog: 5000,
};
// These matter even when nobody waits for the answer any more. Pulse knows them by id if they come twice.
const LASTING = new Set(["message", "reply", "run_ended"]);
// An event that has brought down this many children is the cause, and must not hold up the rest.
const MAX_TRIES = 2;
// It changes nothing, and its answer shows that a new child is ready.
const GREETING = { event: "prompt" };

export class Sidecar {
  #queue = [];
  #child;
  #startedAt = 0;
  #pauseMs = 0;
  #failing = false;
  #problem;
  /** While the queue is being sent: `{ done, stop }`. */
  #sending;

  constructor(command, warn, limits = {}) {
    Object.assign(this, { command, warn, limits: { ...LIMITS, ...limits } });
  }

  /** Pulse's answer, or an empty one if it has none in time. */
  ask(event) {
    const { promise, resolve } = Promise.withResolvers();
    const request = { line: JSON.stringify(event), lasting: LASTING.has(event.event), tries: 0, resolve };
    const cancel = countDown(this.#failing ? this.limits.afterFailureMs : this.limits.answerMs, () => {
      this.#failing = true;
      this.#giveUpOn(request);
    });
    if (this.#queue.push(request) > this.limits.backlog) {
      this.#queue.shift().resolve({});
      this.report("the backlog is full, so the oldest messages are being dropped");
    }
    if (!this.#sending) {
      const stop = new AbortController();
      this.#sending = { stop };
      this.#sending.done = this.#sendAll(stop.signal);
    }
    return promise.finally(cancel);
  }

  /** Starts the child, so that the first message need not wait for it. */
  warmUp() {
    this.ask(GREETING);
  }

  /** Log a problem when it first appears, and not on every event after. */
  report(problem) {
    if (problem !== this.#problem) this.warn(`pulse: ${problem}; run \`pulse doctor\``);
    this.#problem = problem;
  }

  /** Ends the child once it has had a moment to finish. A later event starts another. */
  async stop() {
    if (this.#sending) {
      const { done, stop } = this.#sending;
      const cancel = countDown(this.limits.stopMs, () => {
        stop.abort();
        this.#child?.kill("stopped");
      });
      await done.finally(cancel);
    }
    this.#child?.kill("stopped");
    this.#child = undefined;
    if (this.#queue.length)
      this.report(`stopping with ${this.#queue.length} events that Pulse has not heard`);
  }

  async #sendAll(signal) {
    while (this.#queue.length && !signal.aborted) {
      try {
        if (!this.#child || this.#child.failure) await this.#start(signal);
        if (this.#queue.length) await this.#send(this.#queue[0]);
      } catch (error) {
        if (!signal.aborted) this.report(`Pulse failed, and will be restarted (${error.message})`);
      }
    }
    this.#sending = undefined;
  }

  async #start(signal) {
    const { firstPauseMs, longestPauseMs, stableMs, startMs } = this.limits;
    const sinceStart = performance.now() - this.#startedAt;
    if (sinceStart < this.#pauseMs)
      await sleep(this.#pauseMs - sinceStart, undefined, { signal, ref: false });
    if (sinceStart > stableMs) this.#pauseMs = 0;
    this.#pauseMs = Math.min(2 * this.#pauseMs || firstPauseMs, longestPauseMs);
    this.#startedAt = performance.now();
    try {
      this.#child = new Child(this.command);
      await this.#child.exchange(JSON.stringify(GREETING), startMs);
    } catch (error) {
      this.#failing = true;
      for (const request of [...this.#queue]) this.#giveUpOn(request);
      throw error;
    }
  }

  async #send(request) {
    try {
      request.resolve(await this.#child.exchange(request.line, this.limits.answerMs));
      [this.#failing, this.#problem] = [false, undefined];
      this.#remove(request);
    } catch (error) {
      // Any other event, such as `/pulse undo`, may have taken effect and must not be sent again.
      if (!request.lasting || ++request.tries === MAX_TRIES) {
        request.resolve({});
        this.#remove(request);
      }
      throw error;
    }
  }

  /** Lets the hook go on without an answer. */
  #giveUpOn(request) {
    request.resolve({});
    if (!request.lasting) this.#remove(request);
  }

  #remove(request) {
    const index = this.#queue.indexOf(request);
    if (index >= 0) this.#queue.splice(index, 1);
  }
}
