// Chooses the curves to show, and moves a threshold along them.

const rate = (part, whole) => (whole ? part / whole : null);

/** A run's counts at the lowest of its thresholds that is not below this one. */
function countsAt({ thresholds, tp, fp, positives, negatives }, threshold) {
  const index = thresholds.findLastIndex((value) => value >= threshold);
  const [right, wrong] = [tp[index] ?? 0, fp[index] ?? 0];
  const rates = [
    rate(right, right + wrong),
    rate(right, positives),
    rate(2 * right, right + wrong + positives),
  ];
  return { threshold: thresholds[index] ?? threshold, right, wrong, rates, fpr: rate(wrong, negatives) };
}

function place(marker, x, y) {
  marker.style.display = x === null || y === null ? "none" : "";
  marker.setAttribute("cx", 1000 * x);
  marker.setAttribute("cy", 1000 * (1 - y));
}

for (const figure of document.querySelectorAll(".curves")) {
  const { stops, counts } = data.curves[figure.id];
  const [thresholdKey, runsKey] = [`${figure.id}.threshold`, `${figure.id}.runs`];
  const slider = figure.querySelector("[type=range]");
  const boxes = [...figure.querySelectorAll("[type=checkbox]")];
  const figures = (value) => String(Number(value.toPrecision(6)));

  slider.oninput = () => change(figure, { [thresholdKey]: String(stops[slider.value]) }, thresholdKey);
  watch([thresholdKey], ({ [thresholdKey]: asked }) => {
    const threshold = asked && Number.isFinite(Number(asked)) ? Number(asked) : stops[slider.defaultValue];
    slider.value = Math.max(
      0,
      stops.findLastIndex((stop) => stop <= threshold),
    );
    slider.ariaValueText = figure.querySelector("output").textContent = figures(threshold);
    counts.forEach((curve, index) => {
      const at = countsAt(curve, threshold);
      const texts = [
        figures(at.threshold),
        number(at.right),
        number(at.wrong),
        ...at.rates.map((r) => (r === null ? "–" : score(r))),
      ];
      boxes[index]
        .closest("tr")
        .querySelectorAll("td.scripted")
        .forEach((cell, i) => (cell.textContent = texts[i]));
      const [roc, pr] = figure.querySelectorAll(`[data-curve="${index}"] .marker`);
      place(roc, at.fpr, at.rates[1]);
      place(pr, at.rates[1], at.rates[0]);
    });
  });

  const chosen = () => JSON.stringify(boxes.filter((box) => box.checked).map((box) => box.value));
  boxes.forEach((box) => (box.onchange = () => change(figure, { [runsKey]: chosen() })));
  watch([runsKey], ({ [runsKey]: runs }) => {
    boxes.forEach((box, index) => {
      box.checked = runs ? runs.includes(JSON.stringify(box.value)) : box.defaultChecked;
      figure
        .querySelectorAll(`[data-curve="${index}"]`)
        .forEach((line) => line.classList.toggle("off", !box.checked));
    });
  });
}
