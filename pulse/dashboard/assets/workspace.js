// The cards that only a real workspace has: halts, what the agent was told, tokens, routing and runs.

const HALTS_AT_FIRST = 4;
const RUNS_AT_FIRST = 6;
const SPENDERS_AT_FIRST = 5;
const TOLD_AT_FIRST = 4;

const STATE_COLOURS = { "halted now": "broken", "was halted": "warning", "not halted": "ok" };
function stateBadge(state) {
  const label = outdated && state === "halted now" ? "halted then" : state;
  return html("span", { class: `badge ${STATE_COLOURS[state] ?? ""}` }, label);
}

/** A list in two columns. `draw` gives an item's margin, and then the parts of its body. */
const entryList = (draw) => (items) =>
  html(
    "ul",
    { class: "entries" },
    items.map(draw).map(([margin, ...body]) => html("li", {}, html("div", {}, margin), html("div", {}, body))),
  );
const heading = (name, ...notes) => html("h3", {}, html("bdi", {}, name), " ", html("small", {}, notes));

const haltList = entryList(({ at, outcome, conversation, host, tool, problem, watched, unseen, allow, lift }) => [
  [stateBadge(outcome), html("small", {}, dayAndTime(at))],
  heading(conversation, host ?? "pulse govern", watched && " · only watched", unseen && " · nobody was there to see it"),
  html("p", {}, tool ? html("code", {}, tool) : "The run", `: ${problem}.`),
  [allow, lift].map((advice) => advice && caption(prose(advice))),
]);

function haltsPanel(incidents) {
  const halts = incidents.filter(({ action }) => action === "halt");
  const warnings = incidents.length - halts.length;
  const listed = choices.warnings ? incidents : halts;
  return [
    listed.length
      ? shortened("allHalts", listed, HALTS_AT_FIRST, haltList)
      : empty("No run was halted in the last 30 days."),
    warnings > 0 && disclosure("warnings", `Show ${counted(warnings, "warning")} too`, "Hide warnings"),
  ];
}

const spenderList = entryList(({ conversation, host, scheduled, tokens }) => [
  html("strong", {}, whole(tokens)),
  heading(conversation, host, scheduled && " · scheduled"),
]);

function tokensPanel({ total, counted: sinceReset, limit, limit_reached, conversations }) {
  if (!total) return empty(`No host reported any tokens ${today()}.`);
  const reset = sinceReset < total ? `; ${whole(sinceReset)} since the reset` : "";
  return [
    html("p", { class: "total" }, html("strong", {}, whole(total)), " tokens"),
    caption(limit ? `The limit is ${whole(limit)}${reset}.` : prose("To cap them, set `governor.daily_tokens`.")),
    limit_reached &&
      !outdated &&
      html("p", { class: "explanation" }, prose("No tool runs until tomorrow, or `pulse govern reset --day`.")),
    shortened("allSpenders", conversations, SPENDERS_AT_FIRST, spenderList),
  ];
}

const runTile = (run) =>
  html(
    "article",
    { class: "run" },
    html(
      "h3",
      {},
      run.conversation ? html("bdi", { title: run.name }, run.conversation) : html("code", {}, run.name),
      stateBadge(run.state),
    ),
    caption([run.host, counted(run.steps, "step"), dayAndTime(run.updated)].filter(Boolean).join(" · ")),
    budgetChart(run),
    run.state === "halted now" && html("p", { class: "explanation" }, prose(run.halt.explanation)),
  );

function runsPanel(runs) {
  if (!runs.length) return empty("No governed runs yet. A host’s hook or `pulse govern` starts one.");
  return [
    html(
      "div",
      { class: "legend" },
      Object.keys(runs[0].budgets).map((name) => html("span", {}, legendKey(name))),
    ),
    shortened("allRuns", runs, RUNS_AT_FIRST, (some) =>
      html("div", { class: "tiles" }, some.map(runTile)),
    ),
  ];
}

const toldWords = (words) => html("blockquote", { class: "told" }, words);

const toldList = entryList(({ at, host, conversation, private: isPrivate, person, words, notes }) => [
  html("small", {}, dayAndTime(at)),
  heading(conversation, host, isPrivate && " · private", person && [" · to ", html("bdi", {}, person)]),
  toldWords(words),
  notes.map(({ kind, reading, turn_off }) =>
    caption(html("strong", {}, kind), ": ", prose(reading), " ", prose(turn_off)),
  ),
]);

const moodTextList = entryList(({ audiences, text }) => [
  html("small", {}, "Mood text"),
  caption("For ", nameList(audiences, "; ")),
  toldWords(text),
]);

const toldPanel = ({ summary, entries, moods }) => [
  caption(summary),
  entries.length
    ? shortened("allTold", entries, TOLD_AT_FIRST, toldList)
    : empty("No note or warning is on record."),
  moods.length > 0 && disclosure("moodTexts", "Show each audience’s mood text", "Hide the mood texts"),
  choices.moodTexts && moodTextList(moods),
];

const connectPanel = (connect, workspace) =>
  connect &&
  html(
    "section",
    { class: "card" },
    html("h2", {}, "No host has sent anything yet"),
    html("p", {}, "This is the workspace ", html("code", {}, workspace), ". To connect a host, run one of:"),
    html(
      "ul",
      {},
      connect.hosts.map((host) => html("li", {}, code(`pulse install ${host}`))),
    ),
    caption(prose("If you have done that, it may use another workspace: `pulse doctor` says which.")),
  );

function routedPanel({ days, modes }) {
  const turns = sum(modes.map(([, count]) => count));
  if (!turns)
    return empty(`No turn was routed in the last ${days} days. Hooks and \`pulse route\` count here.`);
  return [caption(`${counted(turns, "turn")} in the last ${days} days`), rows(barList(modes))];
}

function usagePanel({ cap, days }) {
  if (!days.some(({ calls }) => calls)) {
    return empty(
      `No model calls in the last ${days.length} days. Offline appraisal and idle beats cost nothing.`,
    );
  }
  const measure = (name, today) =>
    html(
      "div",
      {},
      html("p", { class: "total" }, html("strong", {}, whole(days.at(-1)[name])), today),
      caption(`${whole(sum(days.map((day) => day[name])))} in ${days.length} days`),
      dailyChart(days, name),
    );
  return html(
    "div",
    { class: "tiles" },
    measure("calls", ` of ${whole(cap)} calls ${today()}`),
    measure("tokens", ` tokens ${today()}`),
  );
}
