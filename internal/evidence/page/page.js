"use strict";
const byId = (id) => document.getElementById(id);
const cases = [...document.querySelectorAll(".case")];

// A scenario's detail is markup that the browser has so far kept as text.
function unfold(scenario) {
  const folded = scenario.querySelector(":scope > noscript");
  if (folded) folded.outerHTML = folded.textContent;
}
cases.filter((scenario) => scenario.open).forEach(unfold);
document.addEventListener("toggle", (event) => unfold(event.target), true);

byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

if (cases.length > 0) {
  const search = byId("search");
  const buttons = [...byId("groups").children];
  let group = "";
  let texts;

  const filter = () => {
    texts ??= cases.map((scenario) => scenario.firstElementChild.textContent.toLowerCase());
    const words = search.value.toLowerCase().split(/\s+/);
    cases.forEach((scenario, i) => {
      const inGroup = group === "" || (group === "traffic" ? "traffic" in scenario.dataset : scenario.dataset.group === group);
      scenario.hidden = !inGroup || !words.every((word) => texts[i].includes(word));
    });
    byId("empty").hidden = cases.some((scenario) => !scenario.hidden);
  };

  search.hidden = false;
  search.addEventListener("input", filter);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      group = button.value;
      buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
      filter();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      search.focus();
    }
  });
}
