// The error browser.

const isErrorNamed = (name) => (dataset, truth, answer) =>
  dataset.error_names[truth] === name && isRight(dataset, truth, answer) === false;

// The options of the Kind filter.
const KINDS = {
  "": (dataset, truth, answer) => answer !== ABSENT && answer !== truth,
  wrong: (dataset, truth, answer) => isRight(dataset, truth, answer) === false,
  fp: isErrorNamed("false positive"),
  fn: isErrorNamed("false negative"),
  missing: (dataset, truth, answer) => answer === MISSING,
  right: (dataset, truth, answer) => answer === truth,
};

/** Without case, accents, or the difference between quotation marks. */
const normalized = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"')
    .toLowerCase();

/** Whether an answer passes the filters. Null if it is a merged entry of a tally, which cannot tell. */
function passes(filters, dataset, truth, answer, type) {
  if (!Object.hasOwn(KINDS, filters.kind) || !KINDS[filters.kind](dataset, truth, answer)) return false;
  const named = (code) => (code <= SOME_CLASS ? null : code === MISSING ? "" : className(dataset, code));
  const asked = [
    [filters.true, named(truth)],
    [filters.said, named(answer)],
    [filters.type, type],
  ].filter(([wanted]) => wanted);
  if (asked.some(([wanted, found]) => found !== null && found !== wanted)) return false;
  return asked.every(([, found]) => found !== null) || null;
}

/** Counts the run's matching rows, including those outside the page. It may be a lower bound. */
function totalOf(run, filters) {
  const outcome = ([truth, answer, type]) => passes(filters, run.dataset, truth, answer, strings[type] ?? null);
  const total = run.tally.filter(outcome).reduce((sum, entry) => sum + entry[3], 0);
  return { total, atLeast: run.tally.some((entry) => outcome(entry) === null) };
}

function countSentence(items, run, filters, partial) {
  const n = items.length;
  if (!partial) return n ? `${counted(n, "item")}.` : "No item matches.";
  if (!run || filters.search)
    return n ? `${counted(n, "item")} among those in this page.` : "No item in this page matches.";
  const { total, atLeast } = totalOf(run, filters);
  if (atLeast) return `${number(n)} of at least ${counted(Math.max(n, total), "item")}.`;
  return total > n ? `${number(n)} of ${counted(total, "item")}.` : countSentence(items, run, filters, false);
}

/** If the address has a value that is not an option, it is added, so the form shows the real filter. */
function fillForm(fields, scope, run, filters) {
  const runs = run ? [run] : scope.flatMap((dataset) => dataset.runs);
  const types = new Set(
    runs.flatMap(({ tally, types }) => [...tally.map((entry) => entry[2]), ...new Set(types)]),
  );
  const classes = (those) => new Set(those.flatMap((dataset) => dataset.classes));
  const options = {
    true: classes(scope.filter((dataset) => dataset.labelled)),
    said: classes(scope),
    type: [...types]
      .map((type) => strings[type])
      .filter(Boolean)
      .sort(),
  };
  for (const [name, values] of Object.entries(options)) {
    fields[name].replaceChildren(
      fields[name].options[0],
      ...[...values].map((value) => new Option(value, value)),
    );
    fields[name].parentElement.hidden = fields[name].length === 1 && !filters[name];
  }
  fields.search.parentElement.hidden =
    !filters.search && !scope.some((dataset) => dataset.items.some((item) => item.text));
  for (const name of FILTERS) {
    const value = name === "dataset" && run ? run.dataset.name : filters[name];
    if (fields[name].value !== value) fields[name].value = value;
    if (fields[name].value !== value) fields[name].add?.(new Option(value, value, false, true));
  }
}

function showErrors(section, filters) {
  const run = runsByName.get(filters.run);
  const named = datasets.filter(({ name }) => !filters.dataset || name === filters.dataset);
  const scope = filters.run ? (run ? [run.dataset] : []) : named;
  const only = run ?? (scope.length === 1 && scope[0].runs.length === 1 ? scope[0].runs[0] : undefined);
  const runsOf = (item) => (run ? [run] : item.dataset.runs);
  const matches = (candidate, item) =>
    passes(filters, item.dataset, item.truth, answerOf(candidate, item), typeOf(candidate, item));
  const filtered = scope
    .flatMap((dataset) => dataset.items)
    .filter((item) => runsOf(item).some((candidate) => matches(candidate, item)));

  const words = normalized(filters.search).split(/\s+/).filter(Boolean);
  const textsOf = (item) => [...new Set(runsOf(item).map((candidate) => textOf(candidate, item)))];
  const found = (text) => text && ((text = normalized(text)), words.every((word) => text.includes(word)));
  const items = words.length ? filtered.filter((item) => textsOf(item).some(found)) : filtered;
  const cut =
    words.length &&
    filtered.filter((item) => textsOf(item).some((text) => text === null || isCut(text))).length;

  const byConfidence = only?.has_scores;
  const weight = (item) => (byConfidence ? (only.numbers[item.index] ?? -Infinity) : outcomes(item).wrong);
  items.sort((a, b) => weight(b) - weight(a) || 0);

  const omitted = filters.kind === "right" ? "items_left_out" : "errors_left_out";
  const leftOut = scope.reduce((sum, dataset) => sum + dataset[omitted], 0);
  const order = byConfidence
    ? "The surest come first."
    : scope.some((d) => d.runs[1]) && "The most often wrong come first.";
  const count = countSentence(items, only, filters, leftOut > 0);
  const gone = filters.run ? `run “${filters.run}”` : `dataset “${filters.dataset}”`;
  const told = scope.length
    ? [count, items[1] && order, policySentence(scope)]
    : [`The ${gone} is not in this page.`];
  say(section.querySelector(".count"), ...told);
  say(
    section.querySelector(".left-out"),
    only?.answers.length &&
      only.answers.every((answer) => answer === ABSENT) &&
      `${only.name} gives scores that name no class, so it has no errors to list.`,
    cut &&
      `The search saw only part of ${counted(cut, "text")}, since the page cuts them at ${number(data.cellLength)} characters.`,
    leftOut &&
      `To stay small, this page leaves out ${counted(leftOut, "item")}${filters.kind === "right" ? "" : " that a run gets wrong or misses"}.`,
    leftOut && !only && "Choose a run for its true totals.",
    leftOut && `Every error is in the CSV files of runs/${only?.name ?? "<run>"}/.`,
  );
  fillForm(section.querySelector("form").elements, scope, run, filters);
  showItems(section, items, (item) => itemElement(item, only, section));
}

const errors = document.getElementById("errors");
if (errors) {
  errors.querySelector("form").oninput = ({ target: { name, value } }) => {
    const reset = name === "dataset" ? blank(["run", "true", "said", "type"]) : {};
    if (name === "kind" && value === "missing") reset.said = "";
    change(errors, { ...reset, item: "", "errors.shown": "", [name]: value }, name === "search" && name);
  };
  watch([...FILTERS, "missing"], (filters) => showErrors(errors, filters));
  watch([...FILTERS, "missing", "item"], ({ run }) => showLinked(errors, runsByName.get(run)));
}
