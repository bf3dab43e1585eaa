"use strict";
// Cells reach the page only through textContent, so no name is ever read as markup.
for (const listing of document.querySelectorAll(".listing")) {
  const find = (selector) => listing.querySelector(selector);
  const heads = [...listing.querySelectorAll("th")];
  const page = Number(listing.dataset.page);
  const lines = find(".rows").textContent.split("\n").slice(0, -1);
  const collator = new Intl.Collator("en", { numeric: true });
  let ordered = lines;
  let matching = lines;
  let first = 0;

  const show = () => {
    const shown = matching.slice(first, first + page);
    find("tbody").replaceChildren();
    for (const line of shown) {
      const row = find("tbody").insertRow();
      line.split("\t").forEach((textContent, column) => {
        Object.assign(row.insertCell(), { textContent, className: heads[column].className });
      });
    }
    const [from, to, all] = [first + 1, first + shown.length, matching.length].map((n) => n.toLocaleString("en"));
    find("output").textContent = shown.length ? `Rows ${from} to ${to} of ${all}` : "No rows";
    find(".previous").disabled = first === 0;
    find(".next").disabled = first + page >= matching.length;
  };

  // Rows with a cell that is the query come first, or cluster 7 would be lost among every other 7.
  const search = () => {
    const query = find("input").value.trim().toLowerCase();
    const groups = [[], [], []];
    for (const line of query ? ordered : []) {
      const cells = `\t${line.toLowerCase()}\t`;
      const whole = cells.indexOf(`\t${query}\t`);
      if (cells.includes(query)) groups[whole === 0 ? 0 : whole > 0 ? 1 : 2].push(line);
    }
    matching = query ? groups.flat() : ordered;
    first = 0;
    show();
  };

  const sort = (head, column) => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.setAttribute("aria-sort", "none"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = head.className === "number";
    const key = (cell) => (cell === "" ? null : numeric ? Number(cell.replace("inf", "Infinity")) : cell);
    const compare = numeric ? (a, b) => (a > b) - (a < b) : collator.compare;
    ordered = lines
      .map((line) => [key(line.split("\t")[column]), line])
      .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)))
      .map(([, line]) => line);
    search();
  };

  const turn = (pages) => {
    first += pages * page;
    show();
  };

  heads.forEach((head, column) => head.addEventListener("click", () => sort(head, column)));
  find("input").addEventListener("input", search);
  find(".previous").addEventListener("click", () => turn(-1));
  find(".next").addEventListener("click", () => turn(1));
  find(".controls").hidden = false;
  search();
}
