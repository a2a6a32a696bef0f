// Building blocks. A string only ever becomes a text node, so no name or status can become markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    // Through the style object, since the page's policy forbids style attributes.
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...nodes(children));
  return node;
}

const nodes = (children) => [children].flat(Infinity).filter(Boolean);
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A command is pasted into some other shell, so it has to name this workspace. */
function code(text) {
  const full = data.flags && /^pulse (?!.*--workspace)/.test(text) ? `${text} ${data.flags}` : text;
  // A box for each word, so that no line breaks between a flag's dashes and its name.
  return html("code", {}, full.split(/( )/).map((part, i) => (i % 2 ? part : html("span", {}, part))));
}
/** One of our own sentences, in which backticks mark what to type. */
const prose = (text) => text.split("`").map((part, i) => (i % 2 ? code(part) : part));

// True once the data no longer tells of the present: the server is gone, or the page was saved a while ago.
let outdated = false;
const today = () => (outdated ? "that day" : "today");
/** A sentence whose times were counted back from when the data was taken. */
const dated = (text) => (outdated ? text.replaceAll(/\bago\b/g, "earlier") : text);
const empty = (text) => html("p", { class: "empty" }, prose(text));
const caption = (...parts) => html("p", { class: "caption" }, parts);
/** Names that people chose. Each is isolated, so that a right-to-left one cannot reorder its neighbours. */
const nameList = (names, separator) => names.map((name, i) => [i > 0 && separator, html("bdi", {}, name)]);
const legendKey = (name, shape = "") => [html("i", { class: `key ${name} ${shape}` }), name];

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const whole = (number) => number.toLocaleString("en");
const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + Math.abs(number).toFixed(2);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const DAY = 86400;
const timeFormat = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => format.format(seconds * 1000);
};
const clockTime = timeFormat({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const calendarDay = timeFormat({ day: "numeric", month: "short" });
const utcDay = timeFormat({ day: "numeric", month: "short", timeZone: "UTC" });
const fullTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });
const dayAndTime = (seconds) => `${calendarDay(seconds)}, ${clockTime(seconds)}`;
