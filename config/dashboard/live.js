// Keeps the page current: fetches it again, and swaps its content in when that has changed.
const main = document.getElementById("main");
const pulse = document.getElementById("pulse");
const FOCUSABLE = "a, summary, [tabindex]";
let shown = main.innerHTML;

/** What is open, scrolled or focused stays so. */
function swap(fresh) {
  const open = [...main.querySelectorAll("details[open]")].map(({ id }) => id);
  const offsets = [...main.querySelectorAll("pre, .scroll, .columns")].map((box) => [box.scrollLeft, box.scrollTop]);
  const active = document.activeElement;
  const place = [...main.querySelectorAll(FOCUSABLE)].indexOf(active);
  shown = fresh.innerHTML;
  main.replaceChildren(...fresh.childNodes);
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  main.querySelectorAll("pre, .scroll, .columns").forEach((box, at) => box.scrollTo(...(offsets[at] ?? [0, 0])));
  if (place >= 0) (document.getElementById(active.id) ?? main.querySelectorAll(FOCUSABLE)[place])?.focus({ preventScroll: true });
}

async function refresh() {
  let state = "live";
  try {
    const text = await (await fetch(location.href)).text();
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("main");
    if (fresh.innerHTML !== shown && getSelection().isCollapsed) swap(fresh);
  } catch {
    state = "disconnected";
  }
  if (pulse.textContent !== state) pulse.className = pulse.textContent = state;
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, 1000);
}

setTimeout(keepCurrent, 1000);
