// The worksheet: a field for each blank. `data.judge` is `judge` of answers/verdicts.py.

import { byId, element, followTheme, paragraphs, part } from "../pages/controls.js";
import { readNumber, say } from "../pages/text.js";

const blanks = data.names.map((name) => {
  const field = element("input", { type: "text", name, autocomplete: "off", spellcheck: false });
  const verdict = element("output", {});
  return { name, field, verdict, label: element("label", {}, `${name}\xa0=`, field, verdict) };
});

function check() {
  const answers = blanks.map(({ field }) => readNumber(field.value));
  const results = data.judge([...answers.map((x) => x ?? NaN), ...data.leaves]);
  const verdicts = results.map(([code], i) =>
    answers[i] === null ? "unreadable" : data.verdicts[code],
  );
  for (const [i, { field, verdict }] of blanks.entries()) {
    const words = verdicts[i] === "blank" ? "" : say(`is_${verdicts[i]}`);
    verdict.className = verdicts[i];
    verdict.textContent = [words, data.slips[results[i][1]]].filter(Boolean).join(" ");
    field.ariaInvalid = String(["wrong", "unreadable"].includes(verdicts[i]));
  }
  const count = blanks.length;
  const earned = verdicts.filter((x) => x === "right" || x === "follows").length;
  const name = data.names[verdicts.indexOf("wrong")];
  const key = name ? "score" : earned === count ? "all_right" : "score_so_far";
  byId("summary").textContent = say(key, { count, earned, name });
}

for (const [title, places] of data.sections) {
  const grid = element("div", { className: "blanks" }, ...places.map((i) => blanks[i].label));
  byId("sections").append(...part(title, [grid]));
}
for (const { field, verdict } of blanks) {
  field.oninput = () => {
    verdict.textContent = byId("summary").textContent = "";
    field.ariaInvalid = "false";
  };
  field.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing && data.judge) check();
  };
}
byId("notes").replaceChildren(...paragraphs(data.notes, "hint"));
byId("check").onclick = check;
byId("check").disabled = !data.judge;
if (!data.judge) byId("summary").textContent = say("cannot_mark");
for (const x of document.querySelectorAll("svg title, .graph > polygon")) x.remove();
followTheme(() => {});
