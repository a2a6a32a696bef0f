// Plays a host around OpenClaw's sidecar: an event a line in, `[text, answer]` a line out.

import { createInterface } from "node:readline";

import { LIMITS, Sidecar } from "../../deploy/openclaw/sidecar.js";

const [command, limits] = JSON.parse(process.argv[2]);
const sidecar = new Sidecar(command, console.error, { ...LIMITS, ...limits });
console.log(JSON.stringify(LIMITS));
for await (const line of createInterface({ input: process.stdin })) {
  const event = JSON.parse(line);
  if (event.event === "stop") await sidecar.stop().then(() => console.log('["stop", {}]'));
  else sidecar.ask(event).then((answer) => console.log(JSON.stringify([event.text, answer])));
  if (event.stall)
    setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, event.stall));
}
