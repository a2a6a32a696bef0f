// What the agent is called in a chat. Only Telegram gives the bot's own handle, so elsewhere it is learned.

import { wordsOf } from "./messages.js";

const MENTION = /<@!?\w+>|(?<![\w.])@[\p{L}\p{N}_-]+/gu;
// OpenClaw also counts a call to the whole room, and a command, as a mention of the agent.
const NOT_BY_HANDLE = /@(everyone|here)\b|^\s*\//;

export class Names {
  /** The latest handle that was learned for each of the bot's accounts. */
  #handles = new Map();

  constructor(runtime) {
    this.runtime = runtime;
  }

  /** `config` is OpenClaw's own. */
  of(ctx, config) {
    const { entries, list } = config?.agents ?? {};
    const agent = entries?.[ctx.AgentId] ?? list?.find(({ id }) => id === ctx.AgentId);
    const account = `${ctx.Provider}:${ctx.AccountId}`;
    const handle = ctx.BotUsername ?? this.#handleIn(ctx, config) ?? this.#handles.get(account);
    this.#handles.set(account, handle);
    return [handle, agent?.identity?.name, agent?.name].filter(Boolean);
  }

  /** A message's only mention, if nothing else can be why OpenClaw says that the agent was mentioned. */
  #handleIn(ctx, config) {
    const text = wordsOf(ctx);
    const [mention, ...others] = new Set(text.match(MENTION));
    // A reply to the agent counts as a mention too, and only some channels say whether there was a real one.
    const isExplicit = ctx.WasMentioned && (ctx.ExplicitlyMentionedBot ?? !ctx.ReplyToId);
    if (!mention || others.length || !isExplicit || NOT_BY_HANDLE.test(text)) return undefined;
    const rest = text.replace(MENTION, "");
    const wakeWords = this.runtime.channel.mentions.buildMentionRegexes(config, ctx.AgentId);
    return wakeWords.some((words) => words.test(rest)) ? undefined : mention.replace(/[<@!>]/g, "");
  }
}
