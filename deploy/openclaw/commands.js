// `/mood` and `/pulse`. Pulse writes the answers, and decides who may have them.

const DESCRIPTIONS = {
  mood: "How the agent feels, and why",
  pulse: "For the owner: status, why, halts, pause, resume, undo, forget",
};
// A session of one person's, or the one that all direct chats share. Anything else may have onlookers.
const DIRECT_SESSION = /^agent:[^:]+:(main$|(.+:)?(direct|dm):)/;
const GROUP_SENDER = /(^|:)(group|channel):/;

export function commands(workspaces) {
  return Object.entries(DESCRIPTIONS).map(([name, description]) => ({
    name,
    description,
    acceptsArgs: true,
    // OpenClaw's own check would refuse `/mood` to the room, and `/pulse` to an owner whom only Pulse lists.
    requireAuth: false,
    handler: async (ctx) => ({ text: await answer(workspaces.of(ctx), name, ctx) }),
  }));
}

async function answer(sidecar, name, ctx) {
  if (!sidecar) return "Pulse is not installed for this agent.";
  const { notice } = await sidecar.ask({
    event: "command",
    text: `/${name} ${ctx.args ?? ""}`.trim(),
    author: ctx.senderId,
    platform: ctx.channel,
    owner: await isOwner(ctx, sidecar),
    private: DIRECT_SESSION.test(ctx.sessionKey) && !GROUP_SENDER.test(ctx.from),
  });
  return notice ?? "Pulse did not answer. Its owner can run `pulse doctor` to see why.";
}

/** OpenClaw passes `senderIsOwner` only to a command that it refuses to everyone else, so we ask its rule. */
async function isOwner({ channel, accountId, senderId, from, to, gatewayClientScopes, ...ctx }, sidecar) {
  try {
    const { resolveCommandAuthorization } = await import("openclaw/plugin-sdk/command-auth-native");
    const { senderIsOwner } = resolveCommandAuthorization({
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
    return senderIsOwner === true && ctx.isAuthorizedSender === true;
  } catch (error) {
    sidecar.report(`cannot ask OpenClaw who its owners are (${error.message})`);
    return false;
  }
}
