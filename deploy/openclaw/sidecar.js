// Asks one workspace's Pulse about events, in order. It never throws, and never holds a turn for long.
// It follows "The resident process" in docs/hosts.md, as Hermes's plugin does.

import { setTimeout as sleep } from "node:timers/promises";

import { Child, startKeeper } from "./child.js";
import { countDown } from "./countdown.js";

// In seconds, but for the backlog.
export const LIMITS = {
  wait: 5, // How long a turn waits for an answer.
  short_wait: 0.5, // The same, while the child keeps failing.
  hung: 30, // A child that is silent for this long is replaced.
  first_pause: 0.25, // Before a restart. It doubles each time, up to the next.
  longest_pause: 30,
  set_aside: 60, // How long an event that keeps killing the child is first held back.
  backlog: 5000, // The most events that wait.
};
// OpenClaw gives a plugin five seconds to stop.
const STOP_MS = 3000;
// These matter even when nobody waits for the answer any more, and do no harm if they come twice.
const LASTING = new Set(["message", "reply", "run_ended"]);
// An event at which this many children have died may be the cause.
const SUSPECT_AFTER = 3;
// It changes nothing. It goes first, so that a child which cannot start is not blamed on a message.
const GREETING = { event: "prompt" };

export class Sidecar {
  #queue = new Set();
  #count = 0;
  #pause = 0;
  #child;
  #keeper;
  #failing = false;
  #problem;
  #sending;

  constructor(command, warn, limits = LIMITS) {
    Object.assign(this, { command, warn, limits });
  }

  /** Pulse's answer, or an empty one if it has none in time. */
  ask(event) {
    const { promise, resolve } = Promise.withResolvers();
    const lasting = LASTING.has(event.event);
    const line = JSON.stringify(lasting ? { ...event, id: event.id || crypto.randomUUID() } : event);
    const request = { number: ++this.#count, line, lasting, resolve, deaths: 0, due: 0 };
    this.#queue.add(request);
    if (lasting) this.#tellKeeper(`${request.number} ${line}`);
    if (this.#queue.size > this.limits.backlog) {
      this.report("the backlog is full, so the oldest messages are being dropped");
      this.#remove(this.#queue.values().next().value);
    }
    this.#sending ??= this.#sendAll();
    const cancel = countDown(1000 * this.limits[this.#failing ? "short_wait" : "wait"], () => {
      this.#failing = true;
      this.#giveUpOn(request);
    });
    return promise.finally(cancel);
  }

  /** Starts the child, so that the first message need not wait for it. */
  warmUp() {
    this.ask(GREETING);
  }

  /** Logs a problem when it first appears, and not on every event after. */
  report(problem) {
    if (problem !== this.#problem) this.warn(`pulse: ${problem}; run \`pulse doctor\``);
    this.#problem = problem;
  }

  /** Ends the child if it finishes in a moment. A later event starts another. */
  async stop() {
    const { promise: late, resolve } = Promise.withResolvers();
    await Promise.race([this.#sending, late]).finally(countDown(STOP_MS, resolve));
    if (!this.#sending) this.#child?.kill("stopped");
  }

  async #sendAll() {
    let request;
    while ((request = this.#queue.values().find(({ due }) => due <= performance.now()))) {
      try {
        if (!this.#child || this.#child.failure) await this.#start();
        else {
          await this.#send(request);
          this.#pause = 0;
        }
      } catch (error) {
        this.report(`Pulse failed, and will be restarted (${error.message})`);
        this.#pause = Math.min(2 * this.#pause || this.limits.first_pause, this.limits.longest_pause);
        await sleep(1000 * this.#pause, undefined, { ref: false });
      }
    }
    this.#sending = undefined;
  }

  async #start() {
    try {
      this.#child = new Child(this.command);
      await this.#child.exchange(JSON.stringify(GREETING), 1000 * this.limits.hung);
    } catch (error) {
      this.#failing = true;
      for (const request of this.#queue) this.#giveUpOn(request);
      throw error;
    }
  }

  async #send(request) {
    try {
      this.#remove(request, await this.#child.exchange(request.line, 1000 * this.limits.hung));
      [this.#failing, this.#problem] = [false, undefined];
    } catch (error) {
      if (++request.deaths >= SUSPECT_AFTER) {
        const delay = this.limits.set_aside * 2 ** (request.deaths - SUSPECT_AFTER);
        request.due = performance.now() + 1000 * delay;
      }
      // Any other event, such as `/pulse undo`, may have taken effect and must not be sent again.
      if (request.due || !request.lasting) this.#giveUpOn(request);
      throw error;
    }
  }

  /** Lets the hook go on without an answer. */
  #giveUpOn(request) {
    if (!request.lasting) this.#remove(request);
    request.resolve({});
  }

  #remove(request, answer = {}) {
    if (this.#queue.delete(request) && request.lasting) this.#tellKeeper(request.number);
    request.resolve(answer);
  }

  #tellKeeper(line) {
    const gone = () => this.report("the backlog's keeper has gone, until OpenClaw is restarted");
    (this.#keeper ??= startKeeper(this.command, gone)).write(`${line}\n`);
  }
}
