// Sorts a long table by the column that is clicked, and filters it by what is typed above it. It only moves and hides
// elements, so no text of a user's is ever read as markup.

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600 };
const collator = new Intl.Collator("en", { numeric: true });

/**
 * The number in a cell, with durations in seconds. Of "1 → 2" it is the first.
 * @param {string} text
 * @returns {number} NaN if it is unknown.
 */
function numberIn(text) {
  const plain = text.replaceAll(",", "");
  const sign = /^\D*-/.test(plain) ? -1 : 1;
  const parts = [...plain.matchAll(/([\d.]+) ?(ms|s|m|h)\b/g)];
  const seconds = parts.map((part) => Number(part[1]) * SECONDS_IN[/** @type {keyof typeof SECONDS_IN} */ (part[2])]);
  return sign * (parts.length > 0 ? seconds.reduce((sum, part) => sum + part) : Number(/[\d.]+/.exec(plain)?.[0]));
}

/**
 * Figures start with the largest, and text with A. Unknown figures are last either way.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const isFigure = heading.classList.contains("figure");
  const isDescending = heading.ariaSort === null ? isFigure : heading.ariaSort === "ascending";
  const direction = isDescending ? -1 : 1;
  const groups = [...table.tBodies].map((group) => {
    const text = group.rows[0]?.cells[heading.cellIndex]?.textContent ?? "";
    return { group, text, number: isFigure ? numberIn(text) : 0 };
  });
  groups.sort(
    (a, b) =>
      Number(Number.isNaN(a.number)) - Number(Number.isNaN(b.number)) ||
      direction * (a.number - b.number || collator.compare(a.text, b.text)),
  );
  table.tHead?.after(...groups.map((each) => each.group));
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
}

/**
 * Keeps the rows that hold every word, and of the notes and charts those that are about them.
 * @param {HTMLTableElement} table
 * @param {string} typed
 * @returns {string} How many are left.
 */
function filter(table, typed) {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const groups = [...table.tBodies];
  for (const group of groups) {
    const text = [...group.querySelectorAll("td")].map((cell) => cell.textContent?.toLowerCase()).join("\t");
    group.hidden = !words.every((word) => text.includes(word));
  }
  const names = groups.map((group) => group.querySelector("td")?.textContent);
  for (const item of document.querySelectorAll("[data-subjects]")) {
    const subjects = new Set(item.getAttribute("data-subjects")?.split("\n"));
    const about = groups.filter((_, index) => subjects.has(names[index] ?? ""));
    item.toggleAttribute("hidden", about.length > 0 && about.every((group) => group.hidden));
  }
  return words.length > 0 ? `${groups.filter((group) => !group.hidden).length} of ${groups.length}` : "";
}

for (const table of document.querySelectorAll("table")) {
  if (!table.classList.contains("sortable")) continue;
  for (const heading of table.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
  const box = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter",
  });
  const count = document.createElement("output");
  box.addEventListener("input", () => {
    count.value = filter(table, box.value);
  });
  const bar = Object.assign(document.createElement("p"), { className: "filter" });
  bar.append(box, count);
  table.parentElement?.before(bar);
}
