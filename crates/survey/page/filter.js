// Shows the jobs that have every word of the filter. The address keeps the filter, so that a view can be shared.

const input = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const shown = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const rows = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#jobs tbody tr"))];

/** @returns {void} */
function applyFilter() {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  shown.value = `${String(rows.filter((row) => !row.hidden).length)} of ${String(rows.length)}`;
}

input.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
input.addEventListener("input", () => {
  applyFilter();
  history.replaceState(null, "", `#${new URLSearchParams({ filter: input.value }).toString()}`);
});
applyFilter();
