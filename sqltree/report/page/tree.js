// The tree: a line for each node, made when it is first shown, and a panel of details under the chosen ones.

const LINES_AT_FIRST = 120;
const DEPTH_AT_FIRST = 10;
let shownTree = report.trees[0];
let tracedNodes = new Set();

function link(tree) {
  tree.byId = new Map(tree.nodes.map((node) => [node.id, node]));
  tree.root = tree.nodes[0];
  for (const node of tree.nodes) {
    const parent = tree.byId.get(node.parentId);
    const risk = node.probabilities[node.featured];
    Object.assign(node, { tree, parent, risk, children: [], depth: parent ? parent.depth + 1 : 0, rows: node.observed.rows });
    parent?.children.push(node);
  }
  tree.base = report.withRisk ? tree.root.risk : undefined;
  // The levels that fit start unfolded.
  const sizes = [];
  for (const node of tree.nodes) sizes[node.depth] = (sizes[node.depth] ?? 0) + 1;
  let depth = 1;
  for (let lines = 1 + sizes[1]; depth < DEPTH_AT_FIRST && (lines += sizes[depth + 1]) <= LINES_AT_FIRST; ) depth++;
  for (const node of tree.nodes) node.isOpen = node.depth < depth;
}

report.trees.forEach(link);
const allNodes = report.trees.flatMap((tree) => tree.nodes);
const riskEnd = scaleEnd(allNodes.map((node) => node.observed.high));
const riskPlot = (node) => plot(node.observed, riskEnd, node.tree.base);
const callOf = (node) => node.tree.classes[node.call];
const isMissing = (node) => node.test?.kind === "missing";

function pathTo(node) {
  const path = [];
  for (let step = node; step; step = step.parent) path.push(step);
  return path.reverse();
}

function visibleBelow(top) {
  const found = [];
  for (const pending = [top]; pending.length; ) {
    const node = pending.pop();
    found.push(node);
    if (node.isOpen) for (const child of [...node.children].reverse()) pending.push(child);
  }
  return found.slice(1);
}

/** The strokes that pass this node on their way to later branches, and the one that leads to it. */
function strokes(node) {
  const passing = pathTo(node).filter((step) => step.parent && step !== step.parent.children.at(-1));
  const onlyToMissing = (step) => step === step.parent.children.at(-2) && isMissing(step.parent.children.at(-1));
  const at = (kind, depth) => styled(element(kind), { at: depth });
  // The solid ones are all shadows of one element, which keeps a deep tree light.
  const shadows = passing.filter((step) => !onlyToMissing(step)).map((step) => `calc(${step.depth} * var(--step)) 0`);
  return [
    shadows.length > 0 && styled(element("i.strokes"), { shadows }),
    ...passing.filter(onlyToMissing).map((step) => at("i.dashed", step.depth - 1)),
    node.parent && at("i.elbow", node.depth - 1),
    node.feature !== undefined && at("i.stem", node.depth),
  ];
}

function lineOf(node) {
  if (node.line) return node.line;
  const isLeaf = !node.children.length;
  const cell = (kind, parts) => element(`div.${kind}`, parts, { role: "cell" });
  node.fold = isLeaf
    ? element("span.end")
    : element("button.fold", [], { ariaLabel: `Branches of node ${node.id}`, onclick: () => toggle(node) });
  const words = [element("span.words", node.rule), " ", element("span.id", `#${node.id}`)];
  node.name = element("button.rule", words, { ariaExpanded: "false", onclick: () => describe(node, !node.details) });
  node.line = element(
    `div.line${isLeaf ? ".leaf" : ""}${isMissing(node) ? ".missing" : ""}`,
    [
      cell("branch", [...strokes(node), node.fold, node.name]),
      cell("size", [`${whole(node.counts[node.featured])} / ${whole(node.rows)}`, bar(node.rows / node.tree.root.rows)]),
      cell(report.isSmoothed ? "observed" : "observed.risk", [percent(node.observed.share), " ", element("small", interval(node.observed))]),
      cell("forest", riskPlot(node)),
      report.isSmoothed && cell("risk", percent(node.risk)),
      cell("call", (isLeaf || !report.withRisk) && callOf(node)),
    ],
    { role: "row" },
  );
  node.line.dataset.node = node.id;
  return styled(node.line, { depth: node.depth });
}

function refreshed(node) {
  lineOf(node).classList.toggle("open", node.isOpen && node.children.length > 0);
  node.line.classList.toggle("traced", tracedNodes.has(node));
  if (node.children.length) node.fold.ariaExpanded = String(node.isOpen);
  return node.line;
}

function heading(tree) {
  const cell = (kind, parts) => element(`div.${kind}`, parts, { role: "columnheader" });
  const cells = [
    cell("branch", isOneVsRest ? `Tree for ${tree.classes[0]}` : "Rule"),
    cell("size", `${report.withRisk ? named(tree.classes[tree.positive]) : "Right"} /\u00a0rows`),
    cell(report.isSmoothed ? "observed" : "observed.risk", [observedTitle, " ", element("small", "95% interval")]),
    cell("forest", axis(riskEnd)),
    report.isSmoothed && cell("risk", riskTitle),
    cell("call", "Call"),
  ];
  return element("div.line.heading", cells, { role: "row" });
}

function drawTrees(trees = [shownTree]) {
  const lines = trees.flatMap((tree) => [heading(tree), ...[tree.root, ...visibleBelow(tree.root)].map(refreshed)]);
  byId("tree").replaceChildren(element("div", lines, { role: "rowgroup" }));
  byId("member").selectedIndex = report.trees.indexOf(shownTree);
  makeRoom();
}

/** A deep tree scrolls sideways, and does not squeeze its rules. */
function makeRoom() {
  const deepest = visibleBelow(shownTree.root).reduce((most, node) => Math.max(most, node.depth), 0);
  byId("tree").style.minWidth = `calc(${deepest} * var(--step) + var(--least))`;
}

function toggle(node) {
  for (const below of visibleBelow(node)) below.line.remove();
  node.isOpen = !node.isOpen;
  const lines = new DocumentFragment();
  for (const below of visibleBelow(node)) lines.append(refreshed(below));
  refreshed(node).after(lines);
  makeRoom();
}

function foldAll(isOpen) {
  for (const node of shownTree.nodes) node.isOpen = isOpen || !node.parent;
  drawTrees();
}

/** Unfolds the way to the node, and shows its tree. */
function reveal(node) {
  for (const step of pathTo(node).slice(0, -1)) {
    if (!step.isOpen && step.line?.isConnected) toggle(step);
    step.isOpen = true;
  }
  if (node.tree !== shownTree) drawTrees([(shownTree = node.tree)]);
}

function describe(node, isShown) {
  node.details?.remove();
  node.details = isShown ? node.line.appendChild(details(node)) : undefined;
  node.name.ariaExpanded = String(isShown);
}

function details(node) {
  const summary = `Node ${node.id} holds ${counted(node.rows, "row")}, ${percent(node.rows / node.tree.root.rows)} of all.`;
  const observed = ` Observed share of ${named(node.tree.classes[node.featured])}: ${percent(node.observed.share)} (${interval(node.observed)}).`;
  const classes = [...node.counts.keys()]
    .filter((index) => node.counts[index] || node.counts.length <= 5)
    .sort((one, other) => node.counts[other] - node.counts[one])
    .map((index) => [node.tree.classes[index], whole(node.counts[index]), percent(node.probabilities[index])]);
  const figures = (words, [, gain, statistic]) => [words, gain.toFixed(6), statistic.toFixed(6)];
  const splits = node.rivals.map((rival) => figures(rival[0], rival));
  if (node.split) splits.unshift(figures(element("b", `${node.split[0]} (chosen)`), node.split));
  const header = [node.split ? "Split and runners-up" : "Splits considered", "Gain, bits", report.criterion];
  const panel = element("div.panel", [
    element("p", [summary, observed, node.stop && ` It is a leaf because ${node.stop}.`]),
    node.wholeRule && element("p", node.wholeRule),
    element("div.tables", [
      splits.length > 0 && plainTable("splits", header, splits),
      plainTable("classes", ["Class", "Rows", "Probability"], classes),
    ]),
  ]);
  const passing = strokes(node).filter((stroke) => stroke && !stroke.matches(".elbow"));
  return element("div.details", [...passing, panel], { role: "cell" });
}

/** A button that shows the node in the tree. */
function nodeLink(node) {
  const onclick = () => {
    reveal(node);
    describe(node, true);
    node.line.scrollIntoView({ block: "center" });
    node.name.focus();
  };
  return element("button.link", `#${node.id}`, { onclick, ariaLabel: `Show node ${node.id} in the tree` });
}

function startTree() {
  const dots = `Each dot is the share of the node's rows that ${report.withRisk ? "have the outcome" : "are of the class it calls"}, with its 95% interval.`;
  byId("legend").append(
    element("span.roomy", [dots, report.withRisk && " The upright line is the overall risk."]),
    report.isSmoothed ? ` The tree's ${riskTitle.toLowerCase()} is the observed share drawn toward those of the nodes above.` : "",
  );
  styled(byId("tree"), { digits: whole(shownTree.root.rows).length }).classList.toggle("smoothed", report.isSmoothed);
  byId("tree").classList.toggle("many-classes", !report.withRisk || isOneVsRest);
  byId("member-choice").hidden = !isOneVsRest;
  byId("member").append(...report.trees.map((tree) => new Option(tree.classes[0])));
  byId("member").onchange = () => {
    const tree = report.trees[byId("member").selectedIndex];
    reveal([...tracedNodes].findLast((node) => node.tree === tree) ?? tree.root);
  };
  byId("unfold-all").onclick = () => foldAll(true);
  byId("fold-all").onclick = () => foldAll(false);
  addEventListener("beforeprint", () => drawTrees(report.trees));
  addEventListener("afterprint", () => drawTrees());
  drawTrees();
}
