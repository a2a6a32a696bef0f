// `/mood` and `/pulse`. Pulse writes the answers, and decides who may have them.

import { channelOf, placeOf, roomOf } from "./messages.js";
import { readSession } from "./sessions.js";

const DESCRIPTIONS = {
  mood: "How the agent feels, and why",
  pulse: "For the owner: status, why, told, halts, pause, resume, undo, forget",
};
// A session of one person's, or the one that all direct chats share. Anything else may have onlookers.
const DIRECT_SESSION = /^agent:[^:]+:(main$|(.+:)?(direct|dm):)/;
const GROUP_SENDER = /(^|:)(group|channel):/;
const COMMAND = /^\s+\/(mood|pulse)(?:\s+(.*))?$/is;
// Of a name such as `@Pulse Bot` we learn only the first word. A wrong guess at the rest must steer nothing.
const MOOD_AFTER_NAME = /^(?: \p{Lu}\S*)+\s+\/(mood)\s*$/u;

export class Commands {
  constructor(workspaces, turns, runtime) {
    Object.assign(this, { workspaces, turns, runtime });
  }

  definitions() {
    return Object.entries(DESCRIPTIONS).map(([name, description]) => ({
      name,
      description,
      acceptsArgs: true,
      // OpenClaw's own check would refuse `/mood` to the room, and `/pulse` to an owner whom only Pulse lists.
      requireAuth: false,
      handler: async (ctx) => answer(this.workspaces.of(ctx), name, ctx, await this.#placeOf(ctx)),
    }));
  }

  /** The reply to `@agent /mood`, which OpenClaw would give to the model. Nothing for any other message. */
  afterMention(sidecar, message, ctx, config) {
    const [, name, args] = commandAfterMention(message) ?? [];
    if (!name || message.bot || message.from_host || config.commands?.text === false) return undefined;
    const command = {
      args,
      config,
      channel: message.platform,
      senderId: ctx.SenderId,
      accountId: ctx.AccountId,
      from: ctx.From,
      to: ctx.To,
      isAuthorizedSender: ctx.CommandAuthorized,
    };
    return answer(sidecar, name.toLowerCase(), command, placeOf(message));
  }

  /** A typed command was heard as a message first. One picked from the app's menu was not. */
  async #placeOf({ sessionKey, channel: platform, senderId, from, to }) {
    const isPrivate = DIRECT_SESSION.test(sessionKey) && !GROUP_SENDER.test(from);
    const typed = this.turns.lastWaiting(sessionKey, platform, senderId);
    if (typed) return { ...placeOf(typed), private: isPrivate && typed.private };
    // Discord and Slack address a menu's command to `slash:PERSON`, wherever it was used.
    const direct = to?.replace(/^slash:/, "user:");
    const channel = channelOf(platform, isPrivate || direct === to ? direct : from);
    if (isPrivate) return { channel, private: true };
    const session = sessionKey && (await readSession(this.runtime.agent.session, sessionKey));
    return { channel, room: roomOf(platform, channel, session?.space), private: false };
  }
}

function commandAfterMention({ text, agent_names }) {
  return agent_names
    .flatMap((name) => [`@${name}`, `<@${name}>`, `<@!${name}>`])
    .filter((mention) => text.toLowerCase().startsWith(mention.toLowerCase()))
    .map((mention) => text.slice(mention.length))
    .map((rest) => COMMAND.exec(rest) ?? MOOD_AFTER_NAME.exec(rest))
    .find(Boolean);
}

async function answer(sidecar, name, ctx, place) {
  if (!sidecar) return { text: "Pulse is not installed for this agent." };
  const { notice } = await sidecar.ask({
    event: "command",
    text: `/${name} ${ctx.args ?? ""}`.trim(),
    author: ctx.senderId,
    platform: ctx.channel,
    owner: await isOwner(ctx, sidecar),
    ...place,
  });
  return { text: notice ?? "Pulse did not answer. Its owner can run `pulse doctor` to see why." };
}

/** OpenClaw passes `senderIsOwner` only to a command that it refuses to everyone else, so we ask its rule. */
async function isOwner({ channel, accountId, senderId, from, to, gatewayClientScopes, ...ctx }, sidecar) {
  try {
    const { resolveCommandAuthorization } = await import("openclaw/plugin-sdk/command-auth-native");
    const { senderIsOwner, isAuthorizedSender } = resolveCommandAuthorization({
      cfg: ctx.config,
      commandAuthorized: ctx.isAuthorizedSender,
      ctx: {
        Provider: channel,
        Surface: channel,
        AccountId: accountId,
        SenderId: senderId,
        From: from,
        To: to,
        GatewayClientScopes: gatewayClientScopes,
      },
    });
    return senderIsOwner === true && isAuthorizedSender === true;
  } catch (error) {
    sidecar.report(`cannot ask OpenClaw who its owners are (${error.message})`);
    return false;
  }
}
