// The tables of leaves, importance and missing values, and the SQL.

const ROWS_AT_FIRST = 25;
const ROWS_AT_ONCE = 500;
const LONGEST_SQL_SHOWN = 100_000;
const collator = new Intl.Collator("en", { numeric: true });

/** A column has a title, a `cell` and perhaps a `kind` and a `key` to sort by. One may start as `sorted`. */
function sortableTable(section, items, columns, whenEmpty) {
  if (!items.length) return byId(section).append(element("p", whenEmpty));
  const shown = columns.filter(Boolean);
  const tag = (name, column) => (column.kind ? `${name}.${column.kind}` : name);
  const body = element("tbody");
  const more = element("p.note");
  let limit = items.length > 2 * ROWS_AT_FIRST ? ROWS_AT_FIRST : items.length;

  function draw() {
    const line = (item) => element("tr", shown.map((column) => element(tag("td", column), column.cell(item))));
    body.replaceChildren(...items.slice(0, limit).map(line));
    more.hidden = limit >= items.length;
    showing.textContent = `Showing ${whole(limit)} of ${whole(items.length)}. `;
  }

  function sort(column, header) {
    const isNumber = typeof column.key(items[0]) === "number";
    const sign = (header.ariaSort ? header.ariaSort === "ascending" : isNumber) ? -1 : 1;
    const compare = isNumber ? (one, other) => one - other : collator.compare;
    items.sort((one, other) => sign * compare(column.key(one), column.key(other)));
    for (const each of headers) each.ariaSort = null;
    header.ariaSort = sign < 0 ? "descending" : "ascending";
    draw();
  }

  const headers = shown.map((column) => {
    const title = column.key ? element("button", column.title, { onclick: () => sort(column, header) }) : column.title;
    const header = element(tag("th", column), title, { scope: "col" });
    return header;
  });
  const showing = element("span");
  more.append(showing, element("button.screen", "Show more", { onclick: () => draw((limit += ROWS_AT_ONCE)) }));
  byId(section).append(element("div.scrolls", element("table", [element("thead", element("tr", headers)), body])), more);
  const first = shown.findIndex((column) => column.sorted);
  first < 0 ? draw() : sort(shown[first], headers[first]);
}

const textColumn = (title, key) => ({ title, key, cell: key });
const numberColumn = (title, key, format, sorted) => ({ title, key, sorted, kind: "number", cell: (item) => format(key(item)) });
/** A column that a narrow screen does without. */
const roomy = (column) => ({ ...column, kind: `${column.kind}.roomy` });

function nodeColumns(nodeOf) {
  return [
    isOneVsRest && textColumn("Tree for", (item) => nodeOf(item).tree.classes[0]),
    { title: "Node", key: (item) => nodeOf(item).id, cell: (item) => nodeLink(nodeOf(item)) },
  ];
}

function drawLeaves() {
  const countTitle = isOneVsRest ? "In class" : report.withRisk ? `Of which ${named(shownTree.classes[shownTree.positive])}` : "Called right";
  const joined = (leaf) => leaf.conditions.flatMap((rule, index) => [index > 0 && element("span.and", " and "), element("span.condition", rule)]);
  const risk = numberColumn(riskTitle, (leaf) => leaf.risk, (share) => element("b", percent(share)), report.withRisk);
  sortableTable("leaves", allNodes.filter((node) => node.conditions), [
    ...nodeColumns((leaf) => leaf),
    { title: "Rule", kind: "wide", key: (leaf) => leaf.conditions.join(), cell: joined },
    numberColumn("Rows", (leaf) => leaf.rows, whole, !report.withRisk),
    roomy(numberColumn(countTitle, (leaf) => leaf.counts[leaf.featured], whole)),
    report.isSmoothed ? roomy(numberColumn(observedTitle, (leaf) => leaf.observed.share, percent)) : risk,
    { title: "95% interval", kind: "number.roomy", cell: (leaf) => interval(leaf.observed) },
    { title: axis(riskEnd), kind: "forest.roomy", cell: riskPlot },
    report.isSmoothed && risk,
    { ...textColumn("Call", callOf), kind: report.withRisk && "roomy" },
  ]);
}

function drawImportance() {
  const most = report.importance[0]?.share || 1;
  const columns = [
    textColumn("Feature", (item) => item.feature),
    numberColumn("Importance", (item) => item.share, percent, true),
    { title: "", kind: "bars.roomy", cell: (item) => bar(item.share / most) },
    numberColumn("Splits", (item) => item.splits, whole),
    numberColumn("Missing in", (item) => item.missing, percent),
  ];
  sortableTable("importance", report.importance, columns, "The tree uses no feature.");
}

function drawMissingness() {
  const nodeOf = (contrast) => report.trees[contrast.tree].byId.get(contrast.node);
  const end = scaleEnd(report.contrasts.flatMap(({ missing, present }) => [missing.high, present.high]));
  const side = (title, of) => ({
    title,
    kind: "number",
    key: (item) => of(item).share,
    cell: (item) => [element("b", percent(of(item).share)), ` of ${whole(of(item).rows)}`, element("small", interval(of(item)))],
  });
  const verdict = (item) => (item.differs ? "Beyond chance" : "Could be chance");
  const columns = [
    ...nodeColumns(nodeOf),
    textColumn("Feature", (item) => nodeOf(item).split[0]),
    !report.withRisk && textColumn("Class that differs most", (item) => item.label),
    side(element("span.key.missing", report.withRisk ? "Risk if missing" : "Share if missing"), (item) => item.missing),
    side(element("span.key", report.withRisk ? "Risk if present" : "Share if present"), (item) => item.present),
    {
      title: axis(end),
      kind: "forest.roomy",
      cell: ({ missing, present }) => [element("div.missing", plot(missing, end)), plot(present, end)],
    },
    { title: "Difference", key: verdict, cell: (item) => element(item.differs ? "b" : "span.and", verdict(item)) },
  ];
  sortableTable("missingness", report.contrasts, columns, "No split of this tree has a missing branch.");
}

function startSql() {
  const [choice, save] = [byId("dialect"), byId("save-sql")];
  choice.append(...report.sql.map(([dialect]) => new Option(dialect)));
  choice.onchange = () => {
    const [, sql] = report.sql[choice.selectedIndex];
    const rest = sql.length > LONGEST_SQL_SHOWN ? "\n\n-- This is only the start. Save it as a file for the whole." : "";
    byId("sql").textContent = sql.slice(0, LONGEST_SQL_SHOWN) + rest;
    byId("sql").classList.toggle("long", sql.length > 20_000);
    URL.revokeObjectURL(save.href);
    save.href = URL.createObjectURL(new Blob([sql, "\n"], { type: "text/plain" }));
  };
  choice.onchange();
}
