// Runs `pulse hook openclaw`: one event in, one answer out. It never throws, and never holds a turn for long.

import { execFile } from "node:child_process";

// Pulse gives up by itself before this, so only a process that is truly hung is killed.
const LIMIT_MS = 5000;
// Once it has hung, events are still sent, but waited for only this long until one is answered.
const WARY_MS = 500;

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
      const giveUp = setTimeout(resolve, this.#wary ? WARY_MS : LIMIT_MS, {});
      this.#run(event)
        .catch((error) => this.#failed(error))
        .then(resolve)
        .finally(() => clearTimeout(giveUp));
    });
  }

  /** Log a problem when it first appears, and not on every event after. */
  report(problem) {
    if (problem !== this.#problem) this.logger.warn(`pulse: ${problem}; run \`pulse doctor\``);
    this.#problem = problem;
  }

  async #run(event) {
    const [program, ...words] = this.command;
    const output = await new Promise((resolve, reject) => {
      const options = { timeout: LIMIT_MS, killSignal: "SIGKILL" };
      const child = execFile(program, words, options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
      child.stdin.on("error", () => {}); // The exit status tells why it stopped reading.
      child.stdin.end(JSON.stringify(event));
    });
    this.#wary = false;
    return { ...JSON.parse(output) };
  }

  #failed(error) {
    this.#wary = Boolean(error.killed);
    this.report(`going on without Pulse (${error.killed ? "no answer in time" : (error.code ?? error.name)})`);
    return {};
  }
}
