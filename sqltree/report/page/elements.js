// The data, and the small parts from which the page is drawn. Text only ever enters as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const isOneVsRest = report.trees.length > 1;
const riskTitle = report.withRisk ? "Risk" : "Probability";
const observedTitle = report.isSmoothed ? "Observed" : riskTitle;

/** `kind` is a tag, then any classes: "span.note". Of `parts`, the empty ones are left out. */
function element(kind, parts = [], properties = {}) {
  const [tag, ...classes] = kind.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  for (const part of [parts].flat()) if (part) made.append(part);
  return made;
}

function styled(made, variables) {
  for (const [name, value] of Object.entries(variables)) made.style.setProperty(`--${name}`, value);
  return made;
}

const wholeNumbers = new Intl.NumberFormat("en");
const whole = (number) => wholeNumbers.format(number);
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A class in running text, where "risk of 1" would mislead. */
const named = (label) => (/^[-+]?[\d.]+$/.test(label) ? `class ${label}` : label);

const decimals = [1, 2, 3, 4].map(
  (places) =>
    new Intl.NumberFormat("en", { minimumFractionDigits: places, maximumFractionDigits: places, roundingMode: "halfEven" }),
);

/** Digit for digit as the command line prints it: a rare outcome does not read as 0%. */
function percent(share) {
  const edge = Math.min(share, 1 - share) * 100;
  const format = decimals.find((_, index) => edge <= 0 || edge >= 10 ** -index / 2) ?? decimals[3];
  return `${format.format((share * 100).toFixed(60))}%`;
}

const interval = ({ low, high }) => `${percent(low).slice(0, -1)}–${percent(high)}`;

/** A round number that a plot's scale can end on. */
function scaleEnd(shares) {
  const most = shares.reduce((one, other) => Math.max(one, other), 0);
  return [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8].find((end) => end >= most) ?? 1;
}

const axis = (end) => element("span.axis", [element("span", "0%"), element("span", `${+(end * 100).toFixed(1)}%`)]);
const bar = (share) => styled(element("span.bar"), { share });

/** A dot on the line of its interval, and a tick at `base` if there is one. */
function plot({ share, low, high }, end, base) {
  const marks = [base !== undefined && element("i.base"), element("i.reach"), element("i.dot")];
  const at = { share: share / end, low: low / end, high: Math.min(1, high / end), base: (base ?? 0) / end };
  return styled(element("span.plot", marks, { ariaHidden: "true" }), at);
}

function plainTable(kind, header, rows) {
  const line = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  return element(`table.${kind}`, [element("thead", line("th", header)), element("tbody", rows.map((row) => line("td", row)))]);
}
