// The six lines over time, with the triggered beats marked, and a readout that follows the pointer.

const TIME_STEPS = [5, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60);
// In a narrower chart, the names at the ends of the lines would leave too little room for the lines.
const WIDE_ENOUGH_FOR_NAMES = 640;
const NAME_HEIGHT = 14;
// More upright guides than this would shade the whole chart.
const MOST_GUIDES = 60;
// Pixels by which a notable beat counts as nearer, or it could not be picked out of a month of beats.
const REACH = { mouse: 3, finger: 16 };
// The row of buttons under the chart, tall enough for a finger.
const STEPPER_HEIGHT = 44;

// The beat that the reader is on. It is kept here so that it outlasts a redraw.
const reading = { at: Infinity, open: false };

/** `series` are the [name, index] of each dimension to draw. */
function timelineChart(points, series) {
  const height = 290;
  return responsive(height + STEPPER_HEIGHT, (width) => {
    const named = width >= WIDE_ENOUGH_FOR_NAMES;
    const plot = frame({
      width,
      height,
      top: 24,
      right: named ? 104 : 18,
      label: "The mood's dimensions over time. The arrow keys step through the beats.",
      across: timeAxis(points[0].at, points.at(-1).at, Math.max(Math.floor(width / 90), 4)),
      up: levelAxis(points.flatMap((point) => series.map(([, i]) => point.values[i]))),
    });
    const lines = series.map(([name, i]) =>
      line(
        name,
        points.map((point) => [plot.x(point.at), plot.y(point.values[i]), point.resumed]),
      ),
    );
    fill(plot.root, { class: points.length > width ? "dense" : "" }, [
      marks(
        plot,
        "triggered",
        points.filter((point) => point.triggered),
        (w) => `m${-w} -7h${2 * w}l${-w} 7z`,
      ),
      marks(
        plot,
        "owner",
        points.filter((point) => point.owner),
        (w) => `l${-w} -4l${w} -4l${w} 4z`,
      ),
      lines,
      named && endNames(plot, points.at(-1), series),
    ]);
    return [plot.root, readout(plot, points, series, width)];
  });
}

function timeAxis(start, end, most) {
  start = Math.min(start, end - TIME_STEPS[0]);
  const step =
    TIME_STEPS.find((one) => one * most >= end - start) ?? DAY * Math.ceil((end - start) / DAY / most);
  // Stepping a local date keeps the ticks on round hours when the clocks change.
  const ticks = new Set();
  const midnight = new Date(start * 1000).setHours(0, 0, 0, 0);
  for (let minutes = 0, at = 0; at <= end; minutes += step / 60) {
    at = new Date(midnight).setMinutes(minutes) / 1000;
    if (at >= start && at <= end) ticks.add(at);
  }
  const isMidnight = (at) => step >= DAY || new Date(at * 1000).setHours(0, 0, 0, 0) === at * 1000;
  return {
    domain: [start, end],
    ticks: [...ticks],
    format: (at) => (isMidnight(at) ? calendarDay(at) : clockTime(at)),
    title: `time (${Intl.DateTimeFormat().resolvedOptions().timeZone})`,
  };
}

/** Fitted to the values in tenths, since a mood rarely uses the whole of 0 to 1. */
function levelAxis(values) {
  const low = Math.max(Math.floor(10 * values.reduce((a, b) => Math.min(a, b), 0.55) - 0.1), 0) / 10;
  const high = Math.min(Math.ceil(10 * values.reduce((a, b) => Math.max(a, b), 0.55) + 0.1), 10) / 10;
  const ticks = multiples(0.1, low, high);
  return { domain: [low, high], ticks, format: (tick) => tick.toFixed(1), title: "level (0 to 1)" };
}

/** A mark over each point. `shape` takes half its width, which shrinks in a crowd. */
function marks({ x, top, bottom }, name, points, shape) {
  const places = [...new Set(points.map((point) => Math.round(x(point.at)) + 0.5))];
  const crowded = places.length > MOST_GUIDES;
  return [
    !crowded &&
      svg("path", { class: `guide ${name}`, d: places.map((at) => `M${at} ${top - 8}V${bottom}`).join("") }),
    svg("path", {
      class: `mark ${name}`,
      d: places.map((at) => `M${at} ${top - 8}${shape(crowded ? 1.5 : 4)}`).join(""),
    }),
  ];
}

/** Each line's name beside its end, moved apart where the ends are close. */
function endNames({ x, y, top, bottom }, last, series) {
  const names = series.map(([name, i]) => ({ name, at: y(last.values[i]) })).sort((a, b) => a.at - b.at);
  const wanted = sum(names.map(({ at }) => at));
  names.forEach((one, i) => (one.at = Math.max(one.at, i ? names[i - 1].at + NAME_HEIGHT : top)));
  const pushed = (sum(names.map(({ at }) => at)) - wanted) / names.length;
  const lift = names.length && Math.max(Math.min(pushed, names[0].at - top), names.at(-1).at - bottom);
  return names.map(({ name, at }) =>
    svg("text", { class: `name ${name}`, x: x(last.at) + 9, y: at - lift + 4 }, name),
  );
}

function readout({ root, x, top, bottom }, points, series, width) {
  const cursor = svg("path", { class: "cursor" });
  const box = html("div", { class: "readout", role: "status" });
  let shown = Math.max(points.findLastIndex(({ at }) => at <= reading.at), 0);

  function show(index) {
    shown = Math.min(Math.max(index, 0), points.length - 1);
    const point = points[shown];
    const at = x(point.at);
    Object.assign(reading, { at: point.at, open: true });
    cursor.setAttribute("d", `M${coordinates(at, top)}V${bottom}`);
    box.replaceChildren(
      html("strong", {}, dayAndTime(point.at)),
      caption(whatHappened(point)),
      ...(point.movers ?? []).map(whoDid),
      ...series.map(([name, i]) =>
        html("div", {}, legendKey(name), html("b", {}, point.values[i].toFixed(2))),
      ),
    );
    const beside = at > width / 2 ? at - box.offsetWidth - 12 : at + 12;
    box.style.left = `${Math.max(Math.min(beside, width - box.offsetWidth), 0)}px`;
  }
  function hide() {
    reading.open = false;
    cursor.removeAttribute("d");
    box.replaceChildren();
  }
  function follow(event) {
    const at = event.clientX - root.getBoundingClientRect().left;
    const reach = event.pointerType === "mouse" ? REACH.mouse : REACH.finger;
    const distance = (point) => Math.abs(x(point.at) - at) - (point.notable ? reach : 0);
    show(points.reduce((best, point, i) => (distance(point) < distance(points[best]) ? i : best), 0));
  }
  function step(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    show(shown + move);
  }

  /** Steps to the next notable beat in a direction, and round from the last to the first. */
  function jump(direction) {
    const stops = [...points.keys()].filter((i) => points[i].notable);
    if (direction < 0) stops.reverse();
    show(stops.find((i) => direction * (i - shown) > 0 || (i === shown && !reading.open)) ?? stops[0]);
  }
  // A redraw takes the focus away too, so look at where it is once that is over.
  const blur = () =>
    setTimeout(() => root.isConnected && !root.parentElement.contains(document.activeElement) && hide());
  const button = (id, direction, label) =>
    html("button", { id, type: "button", class: "more", click: () => jump(direction), blur }, label);

  const leave = (event) => event.pointerType === "mouse" && hide();
  const events = { pointermove: follow, pointerdown: follow, pointerleave: leave, keydown: step, blur };
  fill(root, { id: "lines", tabindex: 0, focus: () => show(shown), ...events }, cursor);
  // The box has a width only once it is on the page.
  if (reading.open) queueMicrotask(() => show(shown));
  const buttons = [button("earlier", -1, "‹ Earlier change"), button("later", 1, "Later change ›")];
  return [box, points.some(({ notable }) => notable) && html("div", { class: "stepper" }, buttons)];
}

const whoDid = ([deed, names]) => caption(`${deed} from `, nameList(names, ", "), ".");

function whatHappened({ owner, read = 0, triggered, themes }) {
  if (owner) return `The owner ran mood ${owner}.`;
  if (!read) return "No new messages.";
  return `${triggered ? "Triggered by" : "Read"} ${counted(read, "message")}${themes ? `: ${themes.join(", ")}` : ""}.`;
}
