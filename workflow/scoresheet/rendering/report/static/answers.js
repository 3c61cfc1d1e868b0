// The items in the page, and each run's answers to them.

const { excerpts, strings } = JSON.parse(document.getElementById("excerpts").textContent);
const [MISSING, ABSENT, SOME_CLASS] = [-1, -2, -3];
const datasets = data.datasets;
const runsByName = new Map();

datasets.forEach((dataset, position) => {
  const { runs, keys, truth, texts, ...counts } = excerpts[position];
  Object.assign(dataset, counts);
  dataset.items = keys.map((key, index) => ({
    dataset,
    index,
    key,
    truth: truth[index],
    text: strings[texts[index]],
  }));
  dataset.byKey = new Map(dataset.items.map((item) => [item.key, item]));
  dataset.runs.forEach((run, index) => {
    runsByName.set(
      run.name,
      Object.assign(run, runs[index], { dataset, index, other_texts: new Set(runs[index].other_texts) }),
    );
  });
});

const answerOf = (run, item) => run.answers[item.index];
const typeOf = (run, item) => strings[run.types[item.index]];
const className = (dataset, code) => (code === MISSING ? "no answer" : (dataset.classes[code] ?? "no class"));

/** Whether an answer counts as right, or null if it does not count. */
function isRight(dataset, truth, answer, policy = policyOf(dataset)) {
  if (answer === ABSENT) return null;
  if (answer !== MISSING) return answer === truth;
  return dataset.right_if_missing[policy]?.includes(truth) ?? null;
}

/** The position of an item among the run's rows in the page, if it is there. */
function rowOf(run, item) {
  run.rowPositions ??= new Map(run.rows.items.map((index, row) => [index, row]));
  return run.rowPositions.get(item.index);
}

/** The item's text in this run. Null if the run has a different text that is not in the page. */
function textOf(run, item) {
  if (!run?.other_texts.has(item.index)) return item.text;
  return strings[run.rows.cells[run.rows.text_column]?.[rowOf(run, item)]] ?? null;
}

function outcomes(item) {
  if (!item.outcomes) {
    const answers = item.dataset.runs.map((run) => answerOf(run, item)).filter((code) => code !== ABSENT);
    const wrong = answers.filter((code) => code !== MISSING && code !== item.truth).length;
    const missing = answers.filter((code) => code === MISSING).length;
    item.outcomes = { runs: answers.length, wrong, missing };
  }
  return item.outcomes;
}

const isCut = (text) => text.length > data.cellLength && [...text].length > data.cellLength;

const linkTo = (item) => `${item.dataset.name}/${item.key}`;

/** A dataset's name can change as runs come and go, but an item's key does not. */
function linkedItem() {
  const [, name, key] = view.get("item")?.match(/^(.*)\/(\w+)$/s) ?? [];
  const candidates = [
    ...datasets.filter((dataset) => dataset.name === name),
    ...datasets.filter((dataset) => dataset.identified),
  ];
  return candidates.find((dataset) => dataset.byKey.has(key))?.byKey.get(key);
}
