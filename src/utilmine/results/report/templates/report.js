const body = document.querySelector("#patterns tbody");
const headers = [...document.querySelectorAll("#patterns thead th")];
const [box, count, showAll] = ["filter", "count", "all"].map((id) => document.getElementById(id));

// Case, accents and the shape of an apostrophe make no difference to a search.
const fold = (text) =>
  text.toUpperCase().toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'");
const itemOf = (token) => (token < 0 ? ~token : token);
const texts = DATA.names.map((name, item) => fold(`${name} ${DATA.ids[item]}`));
const rows = [...body.rows].map((element, place) => ({
  element,
  items: DATA.rows[place].map(itemOf),
  named: [...element.querySelectorAll(".item")],
  group: fold(element.querySelector(".group")?.textContent ?? ""),
}));
let order = rows;
let limit = FIRST_ROWS;

// Joiners cut a search into terms. All the words of a term must be in one item's name.
function termsOf(search) {
  const terms = fold(search).split(/(?:^|\s)(?:\+|=?>)(?=\s|$)/);
  return terms.map((term) => term.split(/\s+/).filter(Boolean)).filter((words) => words.length).map((words) => {
    const isIn = (text) => words.every((word) => text.includes(word));
    return { isIn, hits: texts.map(isIn) };
  });
}

// A row names only its first items, so a match among the rest is added to it.
function markMatches(row, terms) {
  const isHit = (item) => terms.some((term) => term.hits[item]);
  row.named.forEach((span, place) => span.classList.toggle("hit", isHit(row.items[place])));
  row.element.querySelector(".including")?.remove();
  const unseen = terms.length ? row.items.slice(row.named.length).find(isHit) : undefined;
  if (unseen === undefined) return;
  const name = Object.assign(document.createElement("span"), { className: "hit", textContent: DATA.names[unseen] });
  const note = Object.assign(document.createElement("span"), { className: "including" });
  note.append(", including ", name);
  row.element.querySelector(".more").after(note);
}

function update() {
  const terms = termsOf(box.value);
  let matches = 0;
  for (const row of order) {
    const isMatch = terms.every((term) => row.items.some((item) => term.hits[item]) || term.isIn(row.group));
    matches += isMatch;
    row.element.hidden = !isMatch || matches > limit;
    if (!row.element.hidden) markMatches(row, terms);
  }
  const [found, all] = [matches, rows.length].map((number) => number.toLocaleString("en"));
  const sentences = [
    terms.length && `${found} of ${all} match “${box.value.trim()}”.`,
    matches > limit && `Showing the first ${limit}.`,
  ];
  count.textContent = sentences.filter(Boolean).join(" ");
  showAll.hidden = matches <= limit;
  showAll.textContent = `Show all ${found}`;
}

headers.forEach((header, column) => {
  header.addEventListener("click", () => {
    const current = header.getAttribute("aria-sort");
    const sign = (current ? current === "ascending" : column > 0) ? -1 : 1;
    const keyOf = ({ element: { cells } }) =>
      column ? Number(cells[column].dataset.value.replace("inf", "Infinity")) : fold(cells[0].textContent);
    // An undefined ratio is NaN, and goes last either way.
    const compare = ([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || sign * ((a > b) - (a < b));
    order = rows.map((row) => [keyOf(row), row]).sort(compare).map(([, row]) => row);
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    body.append(...order.map((row) => row.element));
    update();
  });
});

document.addEventListener("click", ({ target: button }) => {
  if (!button.matches(".more")) return;
  const isOpening = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", isOpening);
  if (!isOpening) return button.parentElement.querySelector(".rest-of").remove();
  const spelled = DATA.rows[button.dataset.row].map(
    (token, place) => (place ? (token < 0 ? DATA.joiner : " + ") : "") + DATA.names[itemOf(token)],
  );
  const whole = { className: "rest-of", tabIndex: 0, textContent: spelled.join("") };
  button.parentElement.append(Object.assign(document.createElement("p"), whole));
});

showAll.addEventListener("click", () => {
  const last = order.findLast((row) => !row.element.hidden).element;
  limit = Infinity;
  update();
  // The button has gone, so the keyboard carries on from where the list ended.
  last.tabIndex = -1;
  last.focus();
});

box.addEventListener("input", update);
// After Back, a browser refills the box without an input event.
addEventListener("pageshow", () => setTimeout(update));
update();
