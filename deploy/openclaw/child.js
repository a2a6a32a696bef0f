// The plugin's two processes. Each learns that OpenClaw has ended when its stdin closes.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { countDown } from "./countdown.js";

/** Starts `keeper.sh`, and returns its stdin. */
export function startKeeper(command, onFailure) {
  const script = fileURLToPath(new URL("keeper.sh", import.meta.url));
  const options = { stdio: ["pipe", "ignore", "ignore"], detached: true };
  const keeper = spawn("/bin/sh", [script, ...command], options).on("exit", onFailure);
  for (const handle of [keeper, keeper.stdin]) handle.on("error", onFailure).unref();
  return keeper.stdin;
}

/** One `pulse hook openclaw --serve`. */
export class Child {
  /** Why it can no longer be used, once that is so. */
  failure;
  #process;
  #pending;

  constructor([program, ...words]) {
    this.#process = spawn(program, [...words, "--serve"], { stdio: ["pipe", "pipe", "ignore"] });
    this.#process.on("error", (error) => this.kill(error.code ?? error.name));
    this.#process.on("close", (code, signal) => this.kill(`it ended with ${signal ?? `status ${code}`}`));
    const { stdin, stdout } = this.#process;
    stdin.on("error", () => {}); // `close` tells why it stopped reading.
    createInterface({ input: stdout }).on("line", (line) => this.#read(line));
    // `openclaw agent --local` must be free to exit while the child is idle.
    for (const handle of [this.#process, stdin, stdout]) handle.unref();
  }

  /**
   * The answer to one line of JSON; the caller sends no other until then. A child that is late is killed,
   * so that its answer can never be taken for that of a later event.
   */
  async exchange(line, limitMs) {
    if (this.failure) throw new Error(this.failure);
    this.#pending = Promise.withResolvers();
    this.#process.stdin.write(`${line}\n`);
    const cancel = countDown(limitMs, () => this.kill("no answer in time"), { ref: false });
    return this.#pending.promise.finally(cancel);
  }

  kill(reason) {
    this.failure ??= reason;
    this.#process.stdin.destroy(); // Ends Pulse even if the process that we started is only its launcher.
    if (this.#process.pid) this.#process.kill("SIGKILL");
    this.#pending?.reject(new Error(this.failure));
  }

  #read(line) {
    try {
      const answer = JSON.parse(line);
      if (answer.action) this.#pending?.resolve(answer);
    } catch {
      // Not an answer. A launcher or a library may print something of its own.
    }
  }
}
