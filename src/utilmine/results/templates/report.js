const table = document.getElementById("patterns");
const rows = [...table.tBodies[0].rows];
const headers = [...table.tHead.rows[0].cells];
const dots = document.querySelectorAll("circle");

headers.forEach((header, column) => {
  header.addEventListener("click", () => {
    const current = header.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : column > 0;
    const compare = column
      ? (a, b) => a.cells[column].dataset.value - b.cells[column].dataset.value
      : (a, b) => a.cells[0].textContent.localeCompare(b.cells[0].textContent);
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    table.tBodies[0].append(...[...rows].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
  });
});

document.getElementById("filter").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  rows.forEach((row, place) => {
    const text = row.cells[0].textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
    dots[place].classList.toggle("hidden", row.hidden);
  });
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").textContent = `${shown} of ${rows.length}`;
});
