// The cards about the mood, and the parts that all cards share.
// A panel is a function of its part of the data and of the reader's choices.

const ROWS_AT_FIRST = 8;

/** `choose` changes the reader's choices and redraws. The id lets a button keep its focus through that. */
const toggle = (id, pressed, change, ...label) =>
  html("button", { id, type: "button", "aria-pressed": pressed, click: () => choose(change) }, label);

/** A button that opens and closes `choices[name]`. */
function disclosure(name, show, hide) {
  const click = () => choose({ [name]: !choices[name] });
  return html("button", { id: name, type: "button", class: "more", click }, choices[name] ? hide : show);
}

/** The first few `items` drawn by `draw`, and a button for the rest. */
const shortened = (name, items, atFirst, draw) => [
  draw(choices[name] ? items : items.slice(0, atFirst)),
  items.length > atFirst && disclosure(name, `Show all ${items.length}`, "Show fewer"),
];

const rows = (items) => html("ul", { class: "rows" }, items);

const banner = (level, title, text, fix) =>
  html(
    "p",
    { class: `alert ${level}` },
    html("strong", {}, title),
    html("span", {}, text, fix && html("span", { class: "fix" }, prose(fix))),
  );

function outdatedPanel(takenAt) {
  const text = `This is how things stood on ${fullTime(takenAt)}.`;
  return outdated && banner("warning", "Not live", text, "run `pulse dashboard` to see the present");
}

const healthPanel = (findings) =>
  !outdated &&
  findings
    .filter(({ level }) => level === "ok")
    .map(({ subject, detail }) => html("li", {}, html("b", {}, subject), ` ${detail}`));

const alertsPanel = (findings) =>
  findings
    .filter(({ level }) => level !== "ok")
    .map(({ level, subject, detail, mend: fix }) =>
      banner(level, level === "broken" ? "Broken" : "Warning", `${subject}: ${dated(detail)}`, fix),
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

/** Old sentences are in the present tense, so they are folded. Once beats have stopped, the first says so. */
function reasonsPanel({ tag, reasons, stopped_at: stoppedAt }) {
  if (!stoppedAt && !outdated) return sentenceList(reasons);
  const [lead, ...rest] = stoppedAt ? reasons : [`The mood was ${tag}, and may have moved since.`, ...reasons];
  return html(
    "div",
    {},
    sentenceList([lead]),
    disclosure("oldReasons", "What it said then", "Hide what it said then"),
    choices.oldReasons && sentenceList(rest),
  );
}

const rangesPanel = (ranges, chosen) =>
  ranges.map(({ name }, i) => toggle(`range-${i}`, name === chosen, { range: name }, name));

function timelinePanel({ points }, range, dimensions) {
  if (!range) return empty("No beat has run yet. `pulse beat` runs one, and the lines start there.");
  const { hidden } = choices;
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

function themesPanel(current, range, meanings, asOf) {
  const counts = range?.themes ?? [];
  if (!counts.length && !current.length)
    return empty("No themes yet. They appear once a beat has read some chat.");
  const meaning = (theme) => (Object.hasOwn(meanings, theme) ? meanings[theme] : "");
  const chip = (theme) => html("bdi", { class: "badge", title: meaning(theme) }, theme);
  const period = range?.name === "All" ? "all history" : range?.name;
  return [
    counts.length > 0 && caption(`Beats in which each came up (${period}${asOf ? `, up to ${dayAndTime(asOf)}` : ""})`),
    shortened("allThemes", counts, ROWS_AT_FIRST, (some) => rows(barList(some, meaning))),
    current.length > 0 && html("p", { class: "chips caption" }, asOf ? "Fresh at that time" : "Still fresh", current.map(chip)),
  ];
}

function peoplePanel(people) {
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
    shortened("allPeople", people, ROWS_AT_FIRST, (some) =>
      html("ul", { class: "rows people" }, warmestFirst(some).map(person)),
    ),
  ];
}
