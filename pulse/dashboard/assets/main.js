// Draws the data that came with the page and, if the page is live, keeps it fresh.

// Beats are minutes apart, but a governed run moves with every tool call.
const REFRESH_MS = 3000;
// Longer than the slowest answer. Without it, a suspended server would keep a request waiting for ever.
const TIMEOUT_MS = 20000;
// A saved page speaks of the present for this long.
const SAVED_FRESH_MS = 60000;

let data = JSON.parse(document.getElementById("data").textContent);
// What the reader has chosen. Each `disclosure` adds a flag of its own.
const choices = { range: savedRange() ?? (data.simulated ? "All" : "24 hours"), hidden: [] };
// For each panel's id, the inputs that it was last drawn from.
const drawn = new Map();

/** The chosen range is kept in the address, so that it survives a reload, even of a saved file. */
function savedRange() {
  const name = new URLSearchParams(location.hash.slice(1)).get("range");
  return data.timeline?.ranges.some((range) => range.name === name) ? name : null;
}

/** Redraws a panel only if its inputs changed, so that a refresh leaves selected text and a readout alone. */
function place(id, panel, ...inputs) {
  const key = JSON.stringify([outdated, choices, inputs]);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  const content =
    inputs[0] === null ? empty("This could not be read. The warning above says why.") : panel(...inputs);
  document.getElementById(id).replaceChildren(...nodes(content));
}

function draw() {
  const { mood, timeline, findings } = data;
  const ranges = timeline?.ranges ?? [];
  const range = ranges.find(({ name }) => name === choices.range);
  const focused = document.activeElement.id;
  // When the figures are from, unless that is the present.
  const asOf = mood?.stopped_at ?? (data.simulated || outdated ? data.now : null);
  document.title = data.simulated ? `${data.simulated} · Pulse` : mood && !asOf ? `${mood.tag} · Pulse` : "Pulse";
  place("mood-title", String, asOf ? `Mood as it was on ${dayAndTime(asOf)}` : "Mood now");
  place("reasons-title", String, asOf ? "Why, at that time" : "Why");
  place("health", healthPanel, findings);
  place("alerts", alertsPanel, findings);
  place("mood", moodPanel, mood);
  place("reasons", reasonsPanel, mood);
  place("ranges", rangesPanel, ranges, choices.range);
  place("timeline", timelinePanel, timeline, range, data.dimensions);
  place("themes", themesPanel, mood && mood.themes, range, data.meanings, asOf);
  place("people", peoplePanel, data.people);
  if (!data.simulated) drawWorkspace();
  paintCharts();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function drawWorkspace() {
  place("outdated", outdatedPanel, outdated && data.now);
  place("tokens-title", String, `Agents’ tokens ${today()}`);
  place("connect", connectPanel, data.connect ?? false, data.workspace);
  place("halts", haltsPanel, data.halts);
  place("told", toldPanel, data.told);
  place("tokens", tokensPanel, data.tokens);
  place("routed", routedPanel, data.routed);
  place("usage", usagePanel, data.usage);
  place("runs", runsPanel, data.runs);
  place("workspace", String, `Workspace: ${data.workspace}`);
}

function choose(change) {
  Object.assign(choices, change);
  if (change.range) history.replaceState(null, "", `#${new URLSearchParams({ range: change.range })}`);
  draw();
}

function showConnection(level, text) {
  place("connection", () => html("span", { class: `badge ${level}` }, text), text);
}

async function refresh() {
  try {
    if (document.hidden) return;
    const response = await fetch("data.json", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    data = await response.json();
    outdated = false;
    draw();
    showConnection("ok", "Live");
  } catch {
    outdated = true;
    draw();
    showConnection("broken", `Not updating since ${dayAndTime(data.now)}`);
  } finally {
    setTimeout(refresh, REFRESH_MS);
  }
}

/** Asks the clock each time, since a timer stands still while the machine sleeps. */
function ageSavedPage() {
  outdated = Math.abs(Date.now() - 1000 * data.now) > SAVED_FRESH_MS;
  draw();
  if (!outdated) setTimeout(ageSavedPage, REFRESH_MS);
}

document.body.classList.toggle("simulated", Boolean(data.simulated));
draw();
new ResizeObserver(paintCharts).observe(document.body);
if (document.body.dataset.mode === "live") {
  showConnection("ok", "Live");
  setTimeout(refresh, REFRESH_MS);
} else if (data.simulated) {
  showConnection("warning", `A simulation, with the ${data.simulated} preset`);
} else {
  showConnection("", `Saved ${fullTime(data.now)}`);
  ageSavedPage();
}
