// Loads a plugin as OpenClaw would, and calls its hooks: `[name, event, ctx]` a line in, the result a line out.

import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [rootDir, sessionApi] = process.argv.slice(2);
const entries = {};
const read = ({ sessionKey }) => entries[sessionKey] ?? {};
const write = (where, change) => Object.assign((entries[where.sessionKey] ??= {}), change(read(where)));
const sessionApis = {
  2026: { getSessionEntry: read, patchSessionEntry: async (where) => write(where, where.update) },
  2027: {
    getSessionEntryAsync: async (where) => read(where),
    prepareSessionEntryPatch: async (where) => write(where, where.prepare),
  },
};
const hooks = { session: (sessionKey, fields) => write({ sessionKey }, () => fields) };
// The final reply comes back in the hook's result, as `queuedFinal`.
const dispatcher = { getQueuedCounts: () => ({}), sendFinalReply: (reply) => reply };

const { default: plugin } = await import(pathToFileURL(`${rootDir}/index.js`));
plugin.register({
  rootDir,
  logger: { warn: console.error },
  runtime: {
    agent: { session: sessionApis[sessionApi] },
    channel: { mentions: { buildMentionRegexes: () => [/\bcrab\b/i] } },
  },
  on: (name, handler) => (hooks[name] = handler),
  registerHook: (name, handler) => (hooks[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (hooks.tool_result = handler),
  registerCommand: ({ name, handler }) => (hooks[`/${name}`] = handler),
  registerService() {},
});
for await (const line of createInterface({ input: process.stdin })) {
  const [name, event, ctx] = JSON.parse(line);
  const extras = name === "reply_dispatch" ? { cfg: {}, dispatcher, recordProcessed() {}, markIdle() {} } : {};
  console.log(JSON.stringify((await hooks[name](event, { ...extras, ...ctx })) || null));
}
