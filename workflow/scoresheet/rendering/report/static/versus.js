// Run against run. Python gives each pair's numbers as text, in one order only.

const negated = (text) => (text.startsWith("-") ? text.slice(1) : Number(text) ? `-${text}` : text);

function findPair(pairs, a, b) {
  const found = pairs.find(([x, y]) => (x === a && y === b) || (x === b && y === a));
  if (!found) return null;
  const [x, , figures, metric, onlyX, onlyY, policy, treatment] = found;
  const [n, gap, low, high, p, holm, outcome, byItem] = figures.split("|");
  const both = { n: Number(n), p, holm, metric, policy, treatment, byItem };
  if (x === a) return { ...both, outcome: Number(outcome), gap, low, high, fixed: onlyX, broken: onlyY };
  return {
    ...both,
    outcome: -outcome,
    gap: negated(gap),
    low: negated(high),
    high: negated(low),
    fixed: onlyY,
    broken: onlyX,
  };
}

function pairSentence(a, b, pair, metric, items) {
  if (!Number.isFinite(Number(pair.gap)))
    return [`${a} and ${b} cannot be compared: ${metric} is undefined for one of them.`];
  const verdict = ["is significantly worse than", "cannot be told from", "is significantly better than"][
    pair.outcome + 1
  ];
  const interval = pair.low ? `, with a ${data.level} interval of [${pair.low}, ${pair.high}]` : "";
  return [
    element("b", {}, pair.p ? `${a} ${verdict} ${b}.` : `There is no test of ${a} against ${b}.`),
    ` On ${counted(pair.n, items)}, the difference in ${metric} is ${pair.gap}${interval}`,
    pair.p ? ` (p ${pair.p}; corrected, p ${pair.holm}).` : ".",
    pair.byItem ? " They differ in their numbers of answers, so each item’s mean is compared." : "",
  ];
}

function untestedSentence(a, b, policy) {
  const [x, y] = [a.scores[policy], b.scores[policy]];
  if (x === null || y === null)
    return [`They cannot be compared: ${a.dataset.metric} is undefined for one of them.`];
  return [
    element(
      "b",
      {},
      `The difference in ${a.dataset.metric} is ${score(x - y)}, each scored on its own items.`,
    ),
    " It has no test: with so many runs, each was tested against the leader only.",
  ];
}

function withinDataset(a, b) {
  const { dataset } = a;
  const policy = policyOf(dataset);
  const pair = findPair(dataset.pairs[policy], a.index, b.index);
  const sentences = [
    pair ? pairSentence(a.name, b.name, pair, dataset.metric, "item") : untestedSentence(a, b, policy),
  ];
  const systems = findPair(dataset.system_pairs[policy] ?? [], a.system, b.system);
  if (systems) {
    sentences[0].unshift("These two runs alone: ");
    sentences.unshift([
      "Over all their seeds: ",
      ...pairSentence(a.system, b.system, systems, dataset.metric, "item"),
    ]);
  }
  sentences.at(-1).push(` ${policySentence([dataset])}`);
  const counts = dataset.fixed[policy];
  const [fixed, broken] = [counts?.[a.index][b.index], counts?.[b.index][a.index]];
  return { sentences, policy, fixed, broken, byItem: pair?.byItem };
}

function acrossDatasets(a, b) {
  const pair = findPair(data.shared, a.name, b.name);
  const sentence = pairSentence(a.name, b.name, pair, pair.metric, "shared item");
  const kept = view.get("missing") ? ", as configured: this test has no other policy" : "";
  return { ...pair, sentences: [[...sentence, ` Missing predictions are ${pair.treatment}${kept}.`]] };
}

function showDisputed(place, title, right, wrong, policy, total) {
  const judged = (run, item) => item && isRight(run.dataset, item.truth, answerOf(run, item), policy);
  const items = wrong.dataset.items.filter(
    (item) => judged(wrong, item) === false && judged(right, right.dataset.byKey.get(item.key)),
  );
  const unlisted = (total ?? items.length) - items.length;
  say(place.querySelector("h3"), `${title}: ${counted(items.length + unlisted, "item")}`);
  say(
    place.querySelector(".left-out"),
    data.items && unlisted && `This page holds ${number(items.length)} of them.`,
  );
  showItems(place, items, (item) =>
    itemElement(item, wrong, place, `${wrong.name} · ${outcomeTag(wrong, item, policy)}`),
  );
}

function showVersus(section, asked) {
  const fields = section.querySelector("form").elements;
  const a = runsByName.get(asked.a || fields.a.options[0].value);
  const across = data.shared
    .filter((pair) => pair.slice(0, 2).includes(a?.name))
    .flatMap((pair) => pair.slice(0, 2));
  const others = [...(a?.dataset.runs ?? []), ...across.map((name) => runsByName.get(name))].filter(
    (run) => run !== a,
  );
  const b = asked.b
    ? others.find((run) => run.name === asked.b)
    : (others.find((run) => run.system !== a.system) ?? others[0]);
  const label = (run) => (run.dataset === a.dataset ? run.name : `${run.name} (on ${run.dataset.name})`);
  fields.a.value = a?.name;
  fields.b.replaceChildren(...others.map((run) => new Option(label(run), run.name)));
  fields.b.value = b?.name;

  const conclusion = section.querySelector(".conclusion");
  section.querySelector(".halves").hidden = !b || !a.has_answers || !b.has_answers;
  if (!b) {
    const gone = [asked.a, asked.b].find((name) => name && !runsByName.has(name));
    section.querySelectorAll(".items").forEach((list) => list.replaceChildren());
    return conclusion.replaceChildren(
      gone ? `The run “${gone}” is not in this page.` : "These runs share no items to compare them on.",
    );
  }
  const compare = a.dataset === b.dataset ? withinDataset : acrossDatasets;
  const { sentences, policy, fixed, broken, byItem } = compare(a, b);
  // Fixed and broken items need one answer from each run, so they do not apply to items' means.
  section.querySelector(".halves").hidden ||= Boolean(byItem);
  conclusion.replaceChildren(...sentences.map((sentence) => element("p", {}, ...sentence)));
  showDisputed(document.getElementById("fixed"), `Fixed by ${a.name}`, a, b, policy, fixed);
  showDisputed(document.getElementById("broken"), `Broken by ${a.name}`, b, a, policy, broken);
}

const versus = document.getElementById("versus");
if (versus) {
  const { a, b } = versus.querySelector("form").elements;
  versus.querySelector("form").oninput = () => {
    const kept = a.value !== b.value && (view.get("a") ?? a.options[0].value) === a.value;
    const sameDataset =
      a.value !== b.value && runsByName.get(a.value)?.dataset === runsByName.get(b.value)?.dataset;
    change(versus, {
      ...blank(["item", "fixed.shown", "broken.shown"]),
      a: a.value,
      b: kept || sameDataset ? b.value : "",
    });
  };
  watch(["a", "b", "missing"], (asked) => showVersus(versus, asked));
  watch(["a", "b", "missing", "item"], () => showLinked(versus));
}
