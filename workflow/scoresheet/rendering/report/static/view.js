// The view, which is kept in the address as #anchor?key=value&…

const data = JSON.parse(document.getElementById("data").textContent);
const watchers = [];
// The scroll position of each history entry. The browser would restore it before the view is redrawn.
const places = new Map();
let anchor, view, lastStep, entry;

function parseFragment(fragment) {
  const [name, ...query] = fragment.slice(1).split("?");
  return [name, new URLSearchParams(query.join("?"))];
}

/** Calls `show` now, and again whenever one of the keys has changed. */
function watch(keys, show) {
  let shown;
  const check = () => {
    const values = keys.map((key) => view.get(key) ?? "");
    if (JSON.stringify(values) === shown) return;
    shown = JSON.stringify(values);
    show(Object.fromEntries(keys.map((key, index) => [key, values[index]])));
  };
  watchers.push(check);
  check();
}

function remember(method, address) {
  places.set(entry, scrollY);
  entry = Math.random();
  try {
    history[method](entry, "", address);
  } catch {
    // A frame may have no history of its own. The view works without one.
  }
}

/** Consecutive changes with the same `step`, such as typed letters, are one step for Back. */
function record(changes, step) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) view.set(key, value);
    else view.delete(key);
  }
  const query = view.toString();
  // The address is given in full, as a frame would resolve a bare fragment against its parent's.
  const address = `${location.href.split("#")[0]}#${anchor}${query && "?"}${query}`;
  history.scrollRestoration = "manual";
  remember(step && step === lastStep ? "replaceState" : "pushState", address);
  lastStep = step;
  watchers.forEach((check) => check());
}

/** Changes the view, and keeps the reader at the section that contains `place`. */
function change(place, changes, step) {
  anchor = place.closest(".curves, .dataset, section")?.id ?? anchor;
  record(changes, step);
}

function arrive() {
  const place = document.getElementById(anchor);
  document.getElementById("gone").hidden = Boolean(place) || !anchor;
  if (!anchor) return;
  const target = place?.querySelector(".current") ?? place ?? document.getElementById("gone");
  for (let parent = target; parent; parent = parent.parentElement) {
    if (parent.matches("details")) parent.open = true;
  }
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({
    block: target.matches(".item") && target.offsetHeight < innerHeight / 2 ? "center" : "start",
  });
}

/** An element whose strings become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const number = (n) => n.toLocaleString("en");
/** Three decimals, with an exact half going to the even digit, as in the tables. */
const score = (x) => (Math.abs(16 * x) % 4 === 1 ? x * (1 - 1e-9) : x).toFixed(3).replace("-0.000", "0.000");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Fills a note, which is hidden while it has nothing to say. */
function say(note, ...sentences) {
  note.textContent = sentences.filter(Boolean).join(" ");
  note.hidden = !note.textContent;
}

const FILTERS = ["dataset", "run", "kind", "true", "said", "type", "search"];
const blank = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));

[anchor, view] = parseFragment(location.hash);
remember("replaceState", location.href);
addEventListener("load", arrive);
addEventListener("popstate", ({ state }) => {
  places.set(entry, scrollY);
  [anchor, view] = parseFragment(location.hash);
  [entry, lastStep] = [places.has(state) ? state : undefined, undefined];
  watchers.forEach((check) => check());
  if (entry) return scrollTo(0, places.get(entry));
  remember("replaceState", location.href);
  arrive();
});
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [target, query] = parseFragment(link.getAttribute("href"));
  const anew = target === "errors" && query.toString() ? blank(FILTERS) : {};
  anchor = target;
  record({ ...anew, item: "", ...Object.fromEntries(query) });
  arrive();
});
addEventListener("submit", (event) => {
  if (event.target.matches(".filters")) event.preventDefault();
});

let openedToPrint = [];
addEventListener("beforeprint", () => {
  const many = document.querySelectorAll(".run").length > 12;
  openedToPrint = [...document.querySelectorAll(`details:not([open], .item${many ? ", .run" : ""})`)];
  openedToPrint.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => openedToPrint.forEach((details) => (details.open = false)));
