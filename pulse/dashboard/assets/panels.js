// What each card holds. A panel is a function of its part of the data and of the reader's choices.

const ROWS_AT_FIRST = 8;

/** `choose` changes the reader's choices and redraws. The id lets a button keep its focus through that. */
const toggle = (id, pressed, change, ...label) =>
  html("button", { id, type: "button", "aria-pressed": pressed, click: () => choose(change) }, label);

/** The first few `items` drawn by `draw`, and a button for the rest. */
function shortened(name, items, atFirst, open, draw) {
  return [
    draw(open ? items : items.slice(0, atFirst)),
    items.length > atFirst &&
      html(
        "button",
        { id: `more-${name}`, type: "button", class: "more", click: () => choose({ [name]: !open }) },
        open ? "Show fewer" : `Show all ${items.length}`,
      ),
  ];
}

const rows = (items) => html("ul", { class: "rows" }, items);

const outdatedPanel = (takenAt) =>
  outdated &&
  html(
    "p",
    { class: "alert warning" },
    html("strong", {}, "Not live"),
    html("span", {}, `This is how things stood on ${fullTime(takenAt)}.`, html("span", { class: "fix" }, prose("run `pulse dashboard` to see the present"))),
  );

const healthPanel = (findings) =>
  !outdated &&
  findings
    .filter(({ level }) => level === "ok")
    .map(({ subject, detail }) => html("li", {}, html("b", {}, subject), ` ${detail}`));

const alertsPanel = (findings) =>
  findings
    .filter(({ level }) => level !== "ok")
    .map(({ level, subject, detail, mend: fix }) =>
      html(
        "p",
        { class: `alert ${level}` },
        html("strong", {}, level === "broken" ? "Broken" : "Warning"),
        html("span", {}, `${subject}: ${dated(detail)}`, fix && html("span", { class: "fix" }, prose(fix))),
      ),
    );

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

function moodPanel({ tag, status, preset, paused, dims }) {
  const dimension = ({ name, value, baseline, poles }) =>
    html(
      "li",
      { class: name, title: `Baseline ${baseline.toFixed(2)}` },
      html("span", {}, name),
      html("small", { class: "low" }, poles[0]),
      gauge(value, baseline, html("span", { class: "knob", style: { left: percent(value) } })),
      html("small", {}, poles[1]),
      html("span", { class: "figure" }, value.toFixed(2)),
    );
  return [
    html(
      "p",
      { class: "headline" },
      html("strong", {}, tag),
      status.toLowerCase() !== tag && html("bdi", {}, status),
      paused && html("span", { class: "badge warning" }, "paused"),
    ),
    html("ul", { class: "rows dims" }, dims.map(dimension)),
    caption(`Each runs from 0 to 1. The tick is the baseline of the ${preset} preset.`),
  ];
}

const sentenceList = (sentences) =>
  html(
    "ul",
    { class: "sentences" },
    sentences.map((one) => html("li", {}, dated(one))),
  );

/** Old sentences in the present tense are folded. Once beats have stopped, the first one says so. */
function reasonsPanel({ reasons, stopped_at: stoppedAt }) {
  if (!stoppedAt && !outdated) return sentenceList(reasons);
  const unfolded = stoppedAt ? 1 : 0;
  return [
    sentenceList(reasons.slice(0, unfolded)),
    html("details", {}, html("summary", { id: "said-then", class: "more" }, "What it said then"), sentenceList(reasons.slice(unfolded))),
  ];
}

const rangesPanel = (ranges, chosen) =>
  ranges.map(({ name }, i) => toggle(`range-${i}`, name === chosen, { range: name }, name));

function timelinePanel({ points }, range, dimensions, hidden) {
  if (!range) return empty("No beat has run yet. `pulse beat` runs one, and the lines start there.");
  const inRange = points.filter(({ at }) => at >= range.start);
  const series = dimensions.map((name, i) => [name, i]).filter(([name]) => !hidden.includes(name));
  const flipped = (name) =>
    hidden.includes(name) ? hidden.filter((one) => one !== name) : [...hidden, name];
  return [
    html(
      "div",
      { class: "legend" },
      dimensions.map((name) =>
        toggle(`line-${name}`, !hidden.includes(name), { hidden: flipped(name) }, legendKey(name)),
      ),
      html("span", {}, legendKey("triggered", "triangle"), " beat"),
      inRange.some(({ owner }) => owner) && html("span", {}, legendKey("owner", "diamond"), "’s change"),
    ),
    timelineChart(inRange, series),
    caption(
      `Up to ${dayAndTime(points.at(-1).at)}: ${counted(range.beats, "beat")}, ${whole(range.triggered)} triggered, `,
      `${counted(range.read, "message")} read.`,
      inRange.some(({ resumed }) => resumed) && " A break in the lines is a time when no beat ran.",
    ),
  ];
}

function themesPanel(current, range, meanings, open, asOf) {
  const counts = range?.themes ?? [];
  if (!counts.length && !current.length)
    return empty("No themes yet. They appear once a beat has read some chat.");
  const meaning = (theme) => (Object.hasOwn(meanings, theme) ? meanings[theme] : "");
  const chip = (theme) => html("bdi", { class: "badge", title: meaning(theme) }, theme);
  return [
    counts.length > 0 &&
      caption(`Beats in which each came up (${range.name === "All" ? "all history" : range.name}${asOf ? `, up to ${dayAndTime(asOf)}` : ""})`),
    shortened("allThemes", counts, ROWS_AT_FIRST, open, (some) => rows(barList(some, meaning))),
    current.length > 0 && html("p", { class: "chips caption" }, asOf ? "Fresh at that time" : "Still fresh", current.map(chip)),
  ];
}

function peoplePanel(people, open) {
  if (!people.length) return empty("Nobody yet. A relationship starts when a beat reads a message that has an author.");
  const person = ({ id, name, regard, standing, seen }) =>
    html(
      "li",
      { class: regard < 0 ? "cooling" : "warming", title: `${id}\nLast seen ${fullTime(seen)}` },
      html("bdi", {}, name),
      gauge((regard + 1) / 2, 0.5),
      html("span", { class: "figure" }, signed(regard)),
      html("small", {}, standing),
    );
  const warmestFirst = (some) => [...some].sort((a, b) => b.regard - a.regard);
  return [
    caption("Regard, from −1 (cool) to +1 (close)"),
    shortened("allPeople", people, ROWS_AT_FIRST, open, (some) =>
      html("ul", { class: "rows people" }, warmestFirst(some).map(person)),
    ),
  ];
}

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
