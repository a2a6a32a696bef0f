// Runs `pulse hook openclaw`: one event in, one answer out. It never throws, and never holds a turn for long.

import { execFile } from "node:child_process";

// Pulse gives up by itself before this, so only a process that is truly hung is killed.
const LIMIT_MS = 5000;
// Once it has hung, events are still sent, but waited for only this long until one is answered.
const WARY_MS = 500;
// The most that one stall of the event loop counts toward either limit.
const TICK_MS = 100;

class HungError extends Error {}

export class Sidecar {
  #wary = false;
  #problem;

  constructor(command, logger) {
    this.command = command;
    this.logger = logger;
  }

  /** Pulse's answer, or an empty one if it has none in time. */
  ask(event) {
    return new Promise((resolve) => {
      const cancel = countDown(this.#wary ? WARY_MS : LIMIT_MS, () => resolve({}));
      this.#run(event)
        .catch((error) => this.#failed(error))
        .then(resolve)
        .finally(cancel);
    });
  }

  /** Log a problem when it first appears, and not on every event after. */
  report(problem) {
    if (problem !== this.#problem) this.logger.warn(`pulse: ${problem}; run \`pulse doctor\``);
    this.#problem = problem;
  }

  async #run(event) {
    const [program, ...words] = this.command;
    const { promise, resolve, reject } = Promise.withResolvers();
    const child = execFile(program, words, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin.on("error", () => {}); // The exit status tells why it stopped reading.
    child.stdin.end(JSON.stringify(event));
    const cancel = countDown(LIMIT_MS, () => {
      child.kill("SIGKILL");
      reject(new HungError());
    });
    const output = await promise.finally(cancel);
    this.#wary = false;
    return { ...JSON.parse(output) };
  }

  #failed(error) {
    this.#wary = error instanceof HungError;
    this.report(`going on without Pulse (${this.#wary ? "no answer in time" : (error.code ?? error.name)})`);
    return {};
  }
}

/**
 * Calls `expire` after `ms` of listening, unless the returned function is called first. A plain timer would
 * fire as soon as OpenClaw's own work let go of the event loop, ahead of an answer that was waiting in the pipe.
 */
function countDown(ms, expire) {
  const timer = setInterval(() => {
    if ((ms -= TICK_MS) > 0) return;
    clearInterval(timer);
    expire();
  }, TICK_MS);
  return () => clearInterval(timer);
}
