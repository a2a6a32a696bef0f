// The cards about halts, tokens and governed runs.

const HALTS_AT_FIRST = 4;
const RUNS_AT_FIRST = 6;
const SPENDERS_AT_FIRST = 5;

const STATE_COLOURS = { "halted now": "broken", "was halted": "warning", "not halted": "ok" };
const stateBadge = (state) =>
  html("span", { class: `badge ${STATE_COLOURS[state] ?? ""}` }, outdated && state === "halted now" ? "halted then" : state);

function haltRow({ at, outcome, conversation, host, tool, problem, seen, watched, action, allow, lift }) {
  const unseen = action === "halt" && !seen && !watched;
  const notes = [host ?? "pulse govern", watched && "only watched", unseen && "nobody was there to see it"];
  return html(
    "li",
    {},
    html("div", {}, stateBadge(outcome), html("small", {}, dayAndTime(at))),
    html(
      "div",
      {},
      html("h3", {}, html("bdi", {}, conversation), " ", html("small", {}, notes.filter(Boolean).join(" · "))),
      html("p", {}, tool ? html("code", {}, tool) : "The run", `: ${problem}.`),
      [allow, lift].map((advice) => advice && caption(prose(advice))),
    ),
  );
}

function haltsPanel(incidents, withWarnings, open) {
  const halts = incidents.filter(({ action }) => action === "halt");
  const warnings = incidents.length - halts.length;
  const listed = withWarnings ? incidents : halts;
  return [
    listed.length
      ? shortened("allHalts", listed, HALTS_AT_FIRST, open, (some) =>
          html("ul", { class: "halts" }, some.map(haltRow)),
        )
      : empty("No run was halted in the last 30 days."),
    warnings > 0 &&
      html(
        "button",
        { id: "warnings", type: "button", class: "more", click: () => choose({ warnings: !withWarnings }) },
        withWarnings ? "Hide warnings" : `Show ${counted(warnings, "warning")} too`,
      ),
  ];
}

const spenderRow = ({ conversation, host, scheduled, tokens }) =>
  html(
    "li",
    {},
    html("div", {}, html("strong", {}, whole(tokens))),
    html("h3", {}, html("bdi", {}, conversation), " ", html("small", {}, scheduled ? `${host} · scheduled` : host)),
  );

function tokensPanel({ total, counted: sinceReset, limit, limit_reached, conversations }, open) {
  if (!total) return empty(`No host reported any tokens ${today()}.`);
  const reset = sinceReset < total ? `; ${whole(sinceReset)} since the reset` : "";
  return [
    html("p", { class: "total" }, html("strong", {}, whole(total)), " tokens"),
    caption(limit ? `The limit is ${whole(limit)}${reset}.` : prose("To cap them, set `governor.daily_tokens`.")),
    limit_reached &&
      !outdated &&
      html("p", { class: "explanation" }, prose("No tool runs until tomorrow, or `pulse govern reset --day`.")),
    shortened("allSpenders", conversations, SPENDERS_AT_FIRST, open, (some) =>
      html("ul", { class: "halts" }, some.map(spenderRow)),
    ),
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

function runsPanel(runs, open) {
  if (!runs.length) return empty("No governed runs yet. A host’s hook or `pulse govern` starts one.");
  return [
    html(
      "div",
      { class: "legend" },
      Object.keys(runs[0].budgets).map((name) => html("span", {}, legendKey(name))),
    ),
    shortened("allRuns", runs, RUNS_AT_FIRST, open, (some) =>
      html("div", { class: "tiles" }, some.map(runTile)),
    ),
  ];
}
