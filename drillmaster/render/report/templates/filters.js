// The filters are kept with each entry of the history, so that Back and a reload bring them back.
const filters = document.getElementById("filters");
if (filters) {
  const events = [...document.querySelectorAll(".event")];

  const apply = () => {
    const chosen = Object.fromEntries(new FormData(filters));
    const { command, kind, stage, text } = chosen;
    for (const event of events) {
      event.hidden =
        (command && event.dataset.command !== command) ||
        (kind && event.dataset.kind !== kind) ||
        (stage && !JSON.parse(event.dataset.stages).includes(stage)) ||
        !event.dataset.text.toLowerCase().includes(text.trim().toLowerCase());
    }
    for (const section of document.querySelectorAll(".command")) section.hidden = !section.querySelector(".event:not([hidden])");
    filters.querySelector("output").textContent = `${events.filter((event) => !event.hidden).length} of ${events.length}`;
    history.replaceState(chosen, "");
  };

  const restore = () => {
    const target = document.getElementById(location.hash.slice(1));
    const isHidden = !history.state && target?.hidden; // a link must not end on what a filter hides
    if (isHidden) filters.reset();
    for (const [name, value] of Object.entries(history.state ?? {})) filters.elements[name].value = value;
    apply();
    if (isHidden) target.scrollIntoView();
  };

  filters.onsubmit = () => false;
  filters.oninput = filters.onchange = apply;
  for (const name of ["pageshow", "popstate"]) addEventListener(name, restore);
}
