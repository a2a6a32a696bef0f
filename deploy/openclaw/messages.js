// OpenClaw's accounts of an incoming message, as the fields of Pulse's `message` event.

/** A message on its way to the agent. */
export function dispatchedMessage({ ctx, sessionKey }, agentNames) {
  const platform = (ctx.OriginatingChannel ?? ctx.Surface ?? ctx.Provider ?? "").toLowerCase();
  const channel = channelOf(platform, ctx.OriginatingTo ?? ctx.To ?? ctx.From);
  const group = ctx.GroupChannel ?? ctx.GroupSubject;
  const isDirect = !group && (ctx.ChatType ?? "direct") === "direct";
  const text = wordsOf(ctx);
  return {
    session: sessionKey ?? ctx.SessionKey ?? channel,
    id: messageId(channel, ctx.MessageSidFull ?? ctx.MessageSid),
    // OpenClaw marks a forward apart from its text, which would pass for the sender's own words.
    text: ctx.ForwardedFrom ? `[Forwarded]\n${text}` : text,
    platform,
    author: ctx.SenderId,
    name: ctx.SenderName,
    channel,
    room: isDirect ? undefined : roomOf(platform, channel, ctx.GroupSpace),
    title: isDirect ? `${platform} ${ctx.SenderName ? `with ${ctx.SenderName}` : "chat"}` : group,
    private: isDirect,
    bot: ctx.SenderIsBot === true,
    from_host: isFromHost(ctx.InputProvenance),
    overheard: ctx.InboundEventKind === "room_event",
    agent_names: agentNames,
  };
}

/** A group's message that OpenClaw will not dispatch, because it does not mention the agent. */
export function overheardMessage({ sessionKey, context }) {
  const channel = channelOf(context.channelId, context.conversationId);
  return {
    session: sessionKey,
    id: messageId(channel, context.messageId),
    text: context.content ?? "",
    platform: context.channelId,
    author: context.metadata?.senderId,
    name: context.metadata?.senderName,
    channel,
    room: roomOf(context.channelId, channel, context.metadata?.guildId),
    overheard: true,
  };
}

export function wordsOf(ctx) {
  return ctx.BodyForCommands || ctx.RawBody || ctx.Body || "";
}

/** Whether OpenClaw or another agent wrote what stands in the user's place. */
export function isFromHost(provenance) {
  return (provenance?.kind ?? "external_user") !== "external_user";
}

/** The fields of a message that say whose mood applies to it. */
export function placeOf(message) {
  return { channel: message.channel, room: message.room, private: message.private };
}

/** `space` is OpenClaw's id for a guild, a workspace or a team. Without one, a topic belongs to its group. */
export function roomOf(platform, channel, space) {
  return space ? `${platform}:${space}` : channel.replace(/:(topic|thread):.*/, "");
}

/** Such as `telegram:-500` or `discord:channel:123`. */
export function channelOf(platform, conversation) {
  return conversation?.startsWith(`${platform}:`)
    ? conversation
    : [platform, conversation].filter(Boolean).join(":");
}

/** A message's id is unique only within its chat, and all direct chats may share one session. */
function messageId(channel, id) {
  return `${channel}:${id ?? crypto.randomUUID()}`;
}
