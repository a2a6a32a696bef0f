// Charts are drawn at the width they really have, so that their labels keep their size on a phone.

const scale =
  ([low, high], [from, to]) =>
  (value) =>
    from + ((value - low) / (high - low || 1)) * (to - from);
const coordinates = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** The smallest of 1, 2, 5, 10, 20... that covers `extent` in `most` steps. */
function roundStep(extent, most) {
  const power = 10 ** Math.floor(Math.log10(extent / most));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step * most >= extent - 1e-9);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

// The axes and their labels alone take about half of this.
const NARROWEST = 160;
const charts = new WeakMap();

/** A box that `paintCharts` fills with `draw(width)`, once it is on the page and has a width. */
function responsive(height, draw) {
  const box = html("div", { class: "chart", style: { height: `${height}px` } });
  charts.set(box, { draw, width: 0 });
  return box;
}

function paintCharts() {
  for (const box of document.querySelectorAll(".chart")) {
    const chart = charts.get(box);
    const width = Math.max(box.clientWidth, NARROWEST);
    if (width === chart.width) continue;
    chart.width = width;
    box.replaceChildren(...nodes(chart.draw(width)));
  }
}

/** Scales and labelled axes. Each axis has a domain, ticks, a format for them and a title. */
function frame({ width, height, label, across, up, top = 10, right = 18 }) {
  const left = 52;
  const bottom = height - 40;
  const x = scale(across.domain, [left, width - right]);
  const y = scale(up.domain, [bottom, top]);
  const root = svg(
    "svg",
    { width, height, role: "img", "aria-label": label },
    up.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${Math.round(y(tick)) + 0.5}H${width - right}` }),
      svg("text", { class: "end", x: left - 7, y: y(tick) + 4 }, up.format(tick)),
    ]),
    across.ticks.map((tick) => [
      svg("path", { class: "tick", d: `M${coordinates(x(tick), bottom)}v4` }),
      svg("text", { x: x(tick), y: bottom + 17 }, across.format(tick)),
    ]),
    svg("text", { x: (left + width - right) / 2, y: height - 4 }, across.title),
    svg("text", { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` }, up.title),
  );
  return { root, x, y, top, bottom };
}

/** A path through [x, y, isNewStretch] points, with a dot at its end so that even one point shows. */
function line(name, points) {
  const steps = points.map(([x, y, fresh], i) =>
    fresh || !i ? `M${coordinates(x, y)}h0` : `L${coordinates(x, y)}`,
  );
  const [cx, cy] = points.at(-1);
  return [
    svg("path", { class: `line ${name}`, d: steps.join("") }),
    svg("circle", { class: `mark ${name}`, cx, cy, r: 3 }),
  ];
}

function dailyChart(days, measure) {
  const height = 150;
  const most = Math.max(...days.map((day) => day[measure]), 3);
  const step = roundStep(most, 3);
  const ceiling = Math.ceil(most / step) * step;
  const date = (i) => utcDay(Date.parse(days[i].date) / 1000);
  return responsive(height, (width) => {
    const every = Math.ceil((64 * days.length) / width);
    const { root, x, y, bottom } = frame({
      width,
      height,
      label: `Model ${measure} on each of the last ${days.length} days`,
      across: {
        domain: [-0.5, days.length - 0.5],
        ticks: [...days.keys()].filter((i) => (days.length - 1 - i) % every === 0),
        format: date,
        title: "day (UTC)",
      },
      up: { domain: [0, ceiling], ticks: multiples(step, 0, ceiling), format: compact, title: measure },
    });
    const bars = days.map(({ [measure]: value }, i) => {
      const tall = value && Math.max(bottom - y(value), 2);
      const shape = { x: x(i - 0.36), y: bottom - tall, width: x(0.72) - x(0), height: tall, rx: 2 };
      return svg(
        "rect",
        { class: "column", ...shape },
        svg("title", {}, `${date(i)}: ${whole(value)} ${measure}`),
      );
    });
    return fill(root, {}, bars);
  });
}

function budgetChart(run) {
  const height = 150;
  const domain = [Math.min(run.first_step, run.steps - 1), run.steps];
  const step = Math.max(roundStep(domain[1] - domain[0], 5), 1);
  return responsive(height, (width) => {
    const { root, x, y, top, bottom } = frame({
      width,
      height,
      top: 18,
      label: `The budgets of run ${run.name}, step by step`,
      across: { domain, ticks: multiples(step, ...domain), format: whole, title: "step" },
      up: { domain: [0, 1], ticks: [0, 0.5, 1], format: (tick) => tick.toFixed(1), title: "budget" },
    });
    const lines = Object.entries(run.budgets).map(([name, values]) =>
      line(
        name,
        values.map((value, i) => [x(run.first_step + i), y(value)]),
      ),
    );
    const halt = run.halt && [
      svg("path", { class: "halt", d: `M${coordinates(x(run.steps), top - 4)}V${bottom}` }),
      svg("text", { class: "halt end", x: x(run.steps) + 4, y: top - 8 }, "halt"),
    ];
    return fill(root, {}, [lines.reverse(), halt]);
  });
}

/** Rows of [name, count] as bars. `describe` gives the tooltip for a name. */
function barList(rows, describe = () => "") {
  const most = Math.max(...rows.map(([, count]) => count));
  return rows.map(([name, count]) =>
    html(
      "li",
      { title: describe(name) },
      html("bdi", {}, name),
      html(
        "span",
        { class: "track" },
        count > 0 && html("span", { class: "bar", style: { width: percent(count / most) } }),
      ),
      html("span", { class: "figure" }, whole(count)),
    ),
  );
}

/** A bar that grows either way from `origin`. Both are shares of the track. */
function gauge(value, origin, ...more) {
  const reach = { left: percent(Math.min(value, origin)), width: percent(Math.abs(value - origin)) };
  return html(
    "span",
    { class: "track" },
    html("span", { class: "bar", style: reach }),
    html("span", { class: "origin", style: { left: percent(origin) } }),
    more,
  );
}
