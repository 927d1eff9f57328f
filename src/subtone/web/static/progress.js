// The side of the labelling page: labels by class, accuracy and the model.

import { $, drawBars, percent } from "./page.js";

export function showProgress(progress) {
  const { table, classes, clips, training, problem, saved } = progress;
  const counts = classes.map(({ count }) => count);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const most = Math.max(1, ...counts);
  $("table").textContent = table;
  $("total").textContent = `${total} of ${clips} clips`;
  drawBars(
    $("counts"),
    classes.map(({ label, count }, index) => ({ label, index, share: count / most, figure: count })),
  );
  showAccuracy(progress);

  const canTrain = counts.filter(Boolean).length >= 2;
  const state = training ? "Retraining…" : (problem ?? `Trained on ${total} labels.`);
  const kept = saved ? ` Saved to ${saved.file} with ${saved.labels} labels.` : "";
  $("save").disabled = !canTrain;
  $("training").textContent = canTrain ? state + kept : "Training starts with labels of two classes.";
}

function showAccuracy({ accuracy, checked, needed }) {
  $("gauge").hidden = $("interval").hidden = !accuracy;
  if (!accuracy) {
    $("basis").textContent =
      `Too early to say. Some clips are drawn at random to test the model, and ` +
      `${Math.min(checked, needed)} of the first ${needed} have a label.`;
    return;
  }
  const { share, low, high, baseline } = accuracy;
  $("accuracy").textContent = percent(share);
  $("interval").textContent = `likely ${percent(low)} to ${percent(high)}`;
  $("range").style.setProperty("--low", percent(low));
  $("range").style.setProperty("--high", percent(high));
  $("basis").textContent =
    `On ${accuracy.checked} clips drawn at random, each judged without its label. Always ` +
    `answering with the commonest class scores ${percent(baseline)}. Expect less on new voices.`;
}
