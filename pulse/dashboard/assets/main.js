// Draws the data that came with the page and, if the page is live, keeps it fresh.

// Beats are minutes apart, but a governed run moves with every tool call.
const REFRESH_MS = 3000;
// Longer than the slowest answer. A server that is stopped, but not gone, would never give one.
const PATIENCE_MS = 20000;

let data = JSON.parse(document.getElementById("data").textContent);
const choices = { range: "24 hours", hidden: [], allThemes: false, allPeople: false, allRuns: false };
const drawn = new Map();

/** Redraws a panel only if its inputs changed, so that a refresh leaves selected text and a readout alone. */
function place(id, panel, ...inputs) {
  const key = JSON.stringify(inputs);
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
  document.title = mood ? `${mood.tag} · Pulse` : "Pulse";
  place("health", healthPanel, findings);
  place("alerts", alertsPanel, findings);
  place("mood", moodPanel, mood);
  place("reasons", reasonsPanel, mood);
  place("ranges", rangesPanel, ranges, choices.range);
  place("timeline", timelinePanel, timeline, range, data.dimensions, choices.hidden);
  place("themes", themesPanel, mood && mood.themes, range, data.meanings, choices.allThemes);
  place("people", peoplePanel, data.people, choices.allPeople);
  place("routed", routedPanel, data.routed);
  place("usage", usagePanel, data.usage);
  place("runs", runsPanel, data.runs, choices.allRuns);
  paintCharts();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function choose(change) {
  Object.assign(choices, change);
  draw();
}

function announce(level, text) {
  place("connection", () => html("span", { class: `badge ${level}` }, text), text);
}

async function refresh() {
  try {
    if (document.hidden) return;
    const response = await fetch("data.json", { signal: AbortSignal.timeout(PATIENCE_MS) });
    data = await response.json();
    draw();
    announce("ok", "Live");
  } catch {
    announce("broken", `Not updating since ${dayAndTime(data.now)}`);
  } finally {
    setTimeout(refresh, REFRESH_MS);
  }
}

draw();
new ResizeObserver(paintCharts).observe(document.body);
if (document.body.dataset.mode === "live") {
  announce("ok", "Live");
  setTimeout(refresh, REFRESH_MS);
} else {
  announce("", `Saved ${fullTime(data.now)}`);
}
