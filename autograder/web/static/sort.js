// Sorts a table by the heading that is clicked. Empty cells go last either way.
const table = document.querySelector(".sortable");
const words = new Intl.Collator(undefined, { numeric: true });

table.tHead.addEventListener("click", ({ target }) => {
  const heading = target.closest("th");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const compare = heading.matches(".number") ? (a, b) => a - b : words.compare;
  const body = table.tBodies[0];
  const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent.trim(), row]);
  rows.sort(([a], [b]) => !a - !b || sign * compare(a, b));
  body.replaceChildren(...rows.map(([, row]) => row));
});
