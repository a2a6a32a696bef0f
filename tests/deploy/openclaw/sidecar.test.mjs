// The plugin's resident child, against a stand-in for Pulse that misbehaves when an event tells it to.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Sidecar } from "../../../deploy/openclaw/sidecar.js";

const SIDECAR = new URL("../../../deploy/openclaw/sidecar.js", import.meta.url);
// So long that only a test which shortens a limit ever meets it.
const NO_HURRY = { answerMs: 60_000, afterFailureMs: 60_000, firstPauseMs: 1, longestPauseMs: 20 };
const STAND_IN = `
  cd "$0"; echo started >> starts
  [ -e broken ] && exit 2
  echo "a launcher's banner"
  while read -r line; do
    case $line in
      *crash-once*) [ -e crashed ] || { touch crashed; exit 1; } ;;
      *crash*) exit 1 ;;
      *hang*) read -r _ ;;
    esac
    echo "$line" >> heard
    echo '{"action": "go", "pid": '$$', "to": '"$line"'}'
  done`;

function setUp(t, limits) {
  const folder = mkdtempSync(join(tmpdir(), "sidecar-"));
  const path = (name) => join(folder, name);
  const lines = (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8").trim().split("\n") : []);
  const warnings = [];
  const sidecar = new Sidecar(["sh", "-c", STAND_IN, folder], (text) => warnings.push(text), {
    ...NO_HURRY,
    ...limits,
  });
  t.after(() => sidecar.stop().then(() => rmSync(folder, { recursive: true })));
  const heard = () =>
    lines("heard")
      .map((line) => JSON.parse(line).text)
      .filter(Boolean);
  return { sidecar, warnings, path, heard, starts: () => lines("starts").length };
}

const message = (text) => ({ event: "message", text });

async function until(condition) {
  while (!condition()) await sleep(20);
}

/** A process that has ended, but that nobody has yet reaped, does not count. */
function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("one child answers many events, each with its own answer", async (t) => {
  const { sidecar, starts } = setUp(t);
  const texts = Array.from({ length: 50 }, (_, n) => `${n} é`);
  const answers = await Promise.all(texts.map((text) => sidecar.ask(message(text))));
  assert.deepEqual(
    answers.map((answer) => answer.to.text),
    texts,
  );
  assert.equal(starts(), 1);
});

test("a hung child is killed, and the next event does not get its answer", async (t) => {
  const { sidecar } = setUp(t);
  const { pid } = await sidecar.ask(message("first"));
  sidecar.limits.answerMs = 200;
  assert.deepEqual(await sidecar.ask({ event: "after_tool", text: "hang" }), {});
  sidecar.limits.answerMs = NO_HURRY.answerMs;
  assert.equal((await sidecar.ask(message("next"))).to.text, "next");
  await until(() => !isRunning(pid));
});

test("a message is sent again after a crash, and a command is not", async (t) => {
  const { sidecar, path, heard } = setUp(t);
  assert.equal((await sidecar.ask(message("crash-once"))).action, "go");
  rmSync(path("crashed"));
  assert.deepEqual(await sidecar.ask({ event: "command", text: "undo crash-once" }), {});
  await sidecar.ask(message("last"));
  assert.deepEqual(heard(), ["crash-once", "last"]);
});

test("a message that always crashes Pulse holds up no other", async (t) => {
  const { sidecar, heard, warnings } = setUp(t);
  await Promise.all([sidecar.ask(message("crash")), sidecar.ask(message("after"))]);
  assert.deepEqual(heard(), ["after"]);
  assert.equal(warnings.length, 1);
});

test("messages wait in order while Pulse cannot start, and hooks do not", async (t) => {
  const { sidecar, path, heard, starts } = setUp(t);
  writeFileSync(path("broken"), "");
  for (const event of [
    message("one"),
    { event: "command", text: "pause" },
    { event: "reply", text: "two" },
  ]) {
    assert.deepEqual(await sidecar.ask(event), {});
  }
  await until(() => starts() > 5);
  rmSync(path("broken"));
  await until(() => heard().length === 2);
  assert.deepEqual(heard(), ["one", "two"]);
});

test("a child that cannot start is not started again for each event", async (t) => {
  const { sidecar, path, starts } = setUp(t, {
    firstPauseMs: 1e6,
    longestPauseMs: 1e6,
    afterFailureMs: 1,
    stopMs: 1,
  });
  writeFileSync(path("broken"), "");
  for (const text of "abc") await sidecar.ask(message(text));
  assert.equal(starts(), 1);
});

test("a full backlog drops its oldest message, and says so", async (t) => {
  const { sidecar, heard, warnings } = setUp(t, { backlog: 2 });
  await Promise.all([..."abc"].map((text) => sidecar.ask(message(text))));
  assert.deepEqual(heard(), ["b", "c"]);
  assert.match(warnings[0], /backlog is full/);
});

test("a program that is gone is named as the cause", async () => {
  const warnings = [];
  const sidecar = new Sidecar(["/gone/python"], (text) => warnings.push(text));
  assert.deepEqual(await sidecar.ask({ event: "prompt" }), {});
  await until(() => warnings.length);
  assert.match(warnings[0], /ENOENT/);
});

test("stopping sends what is waiting, then ends the child", async (t) => {
  const { sidecar, heard } = setUp(t, { stopMs: 60_000 });
  const answer = sidecar.ask(message("last words"));
  await sidecar.stop();
  assert.deepEqual(heard(), ["last words"]);
  const { pid } = await answer;
  await until(() => !isRunning(pid));
});

test("an answer is not lost while OpenClaw stalls past the time limit", async (t) => {
  const { sidecar } = setUp(t);
  await sidecar.ask(message("first"));
  sidecar.limits.answerMs = 2000;
  const answer = sidecar.ask(message("second"));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
  assert.equal((await answer).to.text, "second");
});

for (const ending of ["exits", "is killed"]) {
  test(`no child is left when the host ${ending}`, async (t) => {
    const script = `
      import { Sidecar } from "${SIDECAR}";
      const sidecar = new Sidecar(${JSON.stringify(setUp(t).sidecar.command)}, console.error);
      console.log((await sidecar.ask({ event: "prompt" })).pid);
      if (${ending === "is killed"}) process.kill(process.pid, "SIGKILL");`;
    const host = spawn(process.execPath, ["--input-type=module", "--eval", script]);
    const [[pid]] = await Promise.all([once(host.stdout, "data"), once(host, "exit")]);
    assert.ok(parseInt(pid) > 0);
    await until(() => !isRunning(parseInt(pid)));
  });
}
