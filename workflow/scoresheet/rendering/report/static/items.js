// Lists of items. An item opens to show each run's answer, and the run's row.

const ITEMS_AT_ONCE = 15;

/** The user's text, in its own lines and direction. */
function userText(tag, text) {
  const shown = isCut(text) ? `${[...text].slice(0, data.cellLength).join("")}…` : text;
  return element(tag, { className: "text", dir: "auto" }, shown);
}

/** Fills in a phrase from `ItemPhrases` in Python. */
const fill = (phrase, words) => phrase.replace(/\{(\w+)\}/g, (_, key) => words[key]);

function rowDetails(run, item) {
  const place = rowOf(run, item);
  if (place === undefined) return element("p", {}, `This row of ${run.name} is left out of the page.`);
  const { numbers, columns, cells, text_column, columns_left_out } = run.rows;
  const entries = [["Row", `${numbers[place]} of ${run.name}`]];
  cells.forEach((column, index) => {
    const cell = strings[column[place]];
    const seen = index === text_column && !run.other_texts.size && cell === item.text;
    if (cell && !seen) entries.push([strings[columns[index]] || "(unnamed)", cell]);
  });
  if (columns_left_out)
    entries.push(["…", `${counted(columns_left_out, "more column")}, left out of the page`]);
  return element(
    "dl",
    {},
    ...entries.flatMap(([name, cell]) => [element("dt", {}, name), userText("dd", cell)]),
  );
}

function answerText(run, item) {
  const [answer, value] = [answerOf(run, item), run.numbers?.[item.index] ?? null];
  const name = className(item.dataset, answer);
  if (answer === MISSING || value === null) return name;
  const measure = run.probabilistic ? "probability" : "confidence";
  return fill(item.dataset.phrases.answer, { answer: name, measure, number: value });
}

function itemDetails(item, preferred) {
  const row = element("div", {});
  const runs = item.dataset.runs.filter((run) => answerOf(run, item) !== ABSENT);
  const showRow = (run) => {
    buttons.forEach((button, index) => (button.ariaPressed = runs[index] === run));
    row.replaceChildren(rowDetails(run, item));
  };
  const buttons = runs.map((run) => {
    const answer = answerOf(run, item);
    const [className, mark] =
      answer === item.truth ? ["right", "✓"] : answer === MISSING ? ["missing", "–"] : ["wrong", "✗"];
    const label = [`${mark} `, element("bdi", {}, run.name), ": ", element("bdi", {}, answerText(run, item))];
    return element("button", { className, onclick: () => showRow(run) }, ...label);
  });
  const first = [preferred, ...runs.filter((run) => answerOf(run, item) !== item.truth), ...runs].find((run) =>
    runs.includes(run),
  );
  if (first) showRow(first);
  return element("div", {}, element("div", { className: "judgements" }, ...buttons), row);
}

function outcomeTag(run, item, policy = policyOf(item.dataset)) {
  const { dataset, truth } = item;
  const answer = answerOf(run, item);
  if (answer === ABSENT) return `${run.name} has no answer to this item`;
  if (answer === MISSING) return `No answer, ${dataset.policies[policy].replace("as errors", "as an error")}`;
  const word = answer === truth ? "right" : (dataset.error_names[truth] ?? "wrong");
  const verdict = word[0].toUpperCase() + word.slice(1);
  return fill(dataset.phrases.outcome, { verdict, answer: answerText(run, item) });
}

function tagsOf(item, run) {
  const { dataset } = item;
  const { runs, wrong, missing } = outcomes(item);
  const types = new Set((run ? [run] : dataset.runs).map((other) => typeOf(other, item)).filter(Boolean));
  const of = `of ${counted(runs, "run")}${dataset.runs_left_out ? " in this page" : ""}`;
  const [first, second] = [
    wrong && `${dataset.phrases.wrong} in ${wrong}`,
    missing && `no answer in ${missing}`,
  ].filter(Boolean);
  return [
    datasets.length > 1 && dataset.name,
    dataset.labelled &&
      `labelled ${className(dataset, item.truth)}${types.size ? ` (${[...types].join("; ")})` : ""}`,
    (runs > 1 || !run) && `${first ?? `right in ${runs}`} ${of}${second ? `, ${second}` : ""}`,
  ].filter(Boolean);
}

function titleOf(item, run) {
  const text = textOf(run, item);
  if (text) return text;
  if (text === null) return `(The text that ${run.name} gives this item is left out of the page.)`;
  const holder = [run, ...item.dataset.runs].find((other) => other && rowOf(other, item) !== undefined);
  if (!holder) return "An item whose row is left out of the page";
  const { numbers, columns, cells, id_column } = holder.rows;
  const place = rowOf(holder, item);
  if (id_column === null) return `Row ${numbers[place]} of ${holder.name}`;
  return `${strings[columns[id_column]]} ${strings[cells[id_column][place]]}`;
}

/** `run`, if given, is the one whose answer, text and type to show. */
function itemElement(item, run, place, outcome = run && outcomeTag(run, item)) {
  const tags = tagsOf(item, run).map((tag) => element("bdi", {}, tag));
  if (run)
    tags.unshift(element("b", { className: answerOf(run, item) === item.truth ? "right" : "" }, outcome));
  const summary = element(
    "summary",
    {},
    userText("span", titleOf(item, run)),
    element("span", { className: "tags" }, ...tags),
  );
  const details = element("details", { className: "item", item }, summary);
  details.fill = () => details.children.length === 1 && details.append(itemDetails(item, run));
  summary.onclick = (event) => {
    event.preventDefault();
    details.fill();
    details.open = !details.open;
    change(place, { item: details.open ? linkTo(item) : "" }, "item");
  };
  return details;
}

/** The number of items listed is kept in the address, so that Back restores it. */
function showItems(place, items, show) {
  const [list, key] = [place.querySelector(".items"), `${place.id}.shown`];
  const showMore = (end) => {
    const added = items.slice(list.children.length, end).map(show);
    const onclick = ({ target }) => {
      target.remove();
      showMore(end + 4 * ITEMS_AT_ONCE)[0].firstChild.focus();
      change(place, { [key]: end + 4 * ITEMS_AT_ONCE }, key);
    };
    list.append(
      ...added,
      ...(end < items.length ? [element("button", { className: "more", onclick }, "Show more")] : []),
    );
    return added;
  };
  list.replaceChildren();
  showMore(Math.max(ITEMS_AT_ONCE, Number(view.get(key)) || 0));
}

/** Opens the item that the address names: in the list if it is there, and otherwise above the list. */
function showLinked(section, run) {
  const [item, apart] = [linkedItem(), section.querySelector(".linked")];
  section.querySelector(".current")?.classList.remove("current");
  if (lastStep === "item") return; // The reader opened or closed it.
  apart.replaceChildren();
  if (anchor !== section.id || !view.get("item")) return;
  if (!item)
    return apart.append(
      element("p", { className: "note" }, "The item that this link leads to is not in this page."),
    );
  let details = [...section.querySelectorAll(".item")].find((listed) => listed.item === item);
  if (!details) {
    details = itemElement(item, run?.dataset === item.dataset ? run : undefined, section);
    apart.append(element("h3", {}, "The linked item"), details);
  }
  details.fill();
  details.open = true;
  details.classList.add("current");
}
