// The server draws every page. This adds what needs a browser: live updates, changes, uploads, and moving a drawing.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T[]}
 */
const all = (selector, type, within = document) => /** @type {T[]} */ ([...within.querySelectorAll(selector)].filter((e) => e instanceof type));

/** @param {string} text Empty to show nothing. */
function complain(text) {
  for (const toast of all("#toast", HTMLElement)) {
    toast.textContent = text;
    toast.hidden = !text;
  }
}

let refreshes = 0;

/**
 * Replaces the parts that a selector picks with what the server now has for this address. Open folds and the focus stay.
 * @param {string} selector
 */
async function refresh(selector) {
  const turn = ++refreshes;
  const answer = await fetch(location.href);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!answer.ok) return complain(page.querySelector(".problem")?.textContent ?? "This page could not be brought up to date.");
  for (const part of all(selector, HTMLElement)) {
    const fresh = page.getElementById(part.id);
    if (!fresh || (turn !== refreshes && selector === "#gauge")) continue;
    const folds = new Map(all("details", HTMLDetailsElement, part).map((fold) => [fold.querySelector("b")?.textContent, fold.open]));
    const focus = all("a, button, summary", HTMLElement, part).findIndex((e) => e === document.activeElement);
    part.replaceChildren(...fresh.childNodes);
    for (const fold of all("details", HTMLDetailsElement, part)) fold.open = folds.get(fold.querySelector("b")?.textContent) ?? fold.open;
    all("a, button, summary", HTMLElement, part)[focus]?.focus({ preventScroll: true });
  }
}

function listen() {
  const events = new EventSource(`/api/v1/events?since=${document.body.dataset.revision}`);
  /** @param {string} text */
  const say = (text) => all("#link", HTMLElement).forEach((link) => (link.textContent = text));
  let stale = false;
  let busy = false;
  async function catchUp() {
    stale = true;
    while (stale && !busy) {
      [stale, busy] = [false, true];
      await refresh("[data-live]").catch(() => say("Not live: the server does not answer"));
      await new Promise((resume) => setTimeout(resume, 500));
      busy = false;
    }
  }
  events.addEventListener("incident", catchUp);
  events.addEventListener("estate", () => (document.querySelector("[data-estate]") ? location.reload() : catchUp()));
  events.addEventListener("open", () => say(""));
  events.addEventListener("error", () => say("Not live: the server does not answer"));
  // A browser has few connections to one server, so a page that nobody sees gives its own up.
  document.addEventListener("visibilitychange", () => {
    events.close();
    document.addEventListener("visibilitychange", () => { listen(); catchUp(); }, { once: true });
  }, { once: true });
}

/**
 * Sends a form that has data-call to the API.
 * @param {SubmitEvent} event
 */
async function call(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.call) return;
  event.preventDefault();
  const [method, path] = form.dataset.call.split(" ");
  const fields = [...new FormData(form, event.submitter)].filter(([, value]) => value !== "").map(([name, value]) => {
    const as = all(`[name=${name}]`, HTMLElement, form)[0].dataset.as;
    return [name, as === "list" ? [value] : as === "time" ? new Date(String(value)) : value];
  });
  event.submitter?.toggleAttribute("disabled", true);
  try {
    const body = fields.length ? JSON.stringify(Object.fromEntries(fields)) : null;
    const answer = await fetch(`/api/v1${path}`, { method, body, headers: { "Content-Type": "application/json" } });
    if (!answer.ok) complain((await answer.json()).detail);
    else if (form.dataset.then) location.assign(form.dataset.then);
    else location.reload();
  } catch {
    complain("The server does not answer, so the change may not have been made.");
  }
  event.submitter?.toggleAttribute("disabled", false);
}

/** @param {HTMLFormElement} form */
function upload(form) {
  const [bar] = all("progress", HTMLProgressElement, form);
  const [output] = all("output", HTMLOutputElement, form);
  const data = new FormData(form);
  const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
  request.responseType = "json";
  request.upload.onprogress = (sent) => (bar.value = sent.loaded / sent.total);
  request.upload.onload = () => {
    bar.removeAttribute("value");
    output.value = "Reading…";
  };
  request.onloadend = () => {
    const answer = request.response;
    bar.hidden = true;
    if (request.status !== 200) {
      output.value = `Nothing was imported: ${answer?.detail ?? "the server did not answer"}`;
      return;
    }
    output.value = answer.already_imported.length && !answer.added.length ? "That had been imported already." : "Imported.";
    output.value += ["", ...answer.warnings.filter((/** @type {string} */ text) => /^Skipped|, (line|event) \d/.test(text))].join("\n");
    refresh("[data-live]");
  };
  [bar.hidden, bar.value, output.value] = [false, 0, "Sending…"];
  request.open("POST", `/api/v1/imports?site=${encodeURIComponent(String(data.get("site")))}`);
  request.send(data);
}

/**
 * Shows in the side panel what a box of the drawing stands for, and the step that leads to it.
 * @param {SVGGElement} box
 */
function pick(box) {
  const node = box.dataset.node ?? "";
  for (const e of all(".picked", Element)) e.classList.remove("picked");
  for (const card of all("#picked", HTMLElement)) {
    card.hidden = false;
    card.children[0].textContent = box.querySelector("title")?.textContent ?? "";
    card.children[1].setAttribute("href", `/node?id=${encodeURIComponent(node)}`);
  }
  const steps = all(".step", HTMLElement).filter((step) => step.dataset.node === node);
  for (const e of [box, ...steps]) e.classList.add("picked");
  steps[0]?.closest("details")?.toggleAttribute("open", true);
  steps[0]?.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLElement} canvas */
function explore(canvas) {
  const [svg] = all("svg", SVGSVGElement, canvas);
  const view = svg.viewBox.baseVal;
  const { width, height } = view;
  const scale = () => svg.getScreenCTM()?.a ?? 1;
  /** @type {(dx: number, dy: number) => void} */
  const pan = (dx, dy) => { Object.assign(view, { x: view.x + dx / scale(), y: view.y + dy / scale() }); };
  /** @type {(by: number, about?: {x: number, y: number}) => void} By 0 it fits the whole. */
  const zoom = (by, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) => {
    if (by === 0) {
      const [w, h] = [Math.max(width, canvas.clientWidth), Math.max(height, canvas.clientHeight)];
      Object.assign(view, { x: (width - w) / 2, y: (height - h) / 2, width: w, height: h });
    } else if (scale() * by > 0.1 && scale() * by < 4) {
      Object.assign(view, { x: about.x - (about.x - view.x) / by, y: about.y - (about.y - view.y) / by, width: view.width / by, height: view.height / by });
    }
  };
  zoom(0);
  svg.setAttribute("role", "group");
  canvas.addEventListener("wheel", (e) => {
    e.preventDefault();
    zoom(Math.exp(-e.deltaY / 500), new DOMPoint(e.clientX, e.clientY).matrixTransform(svg.getScreenCTM()?.inverse()));
  });
  canvas.addEventListener("pointermove", (e) => e.buttons === 1 && pan(-e.movementX, -e.movementY));
  canvas.addEventListener("keydown", (e) => {
    /** @type {Record<string, () => void>} */
    const keys = { ArrowLeft: () => pan(-60, 0), ArrowRight: () => pan(60, 0), ArrowUp: () => pan(0, -60), ArrowDown: () => pan(0, 60),
      "+": () => zoom(1.3), "=": () => zoom(1.3), "-": () => zoom(0.77), 0: () => zoom(0) };
    if (!keys[e.key] || e.ctrlKey || e.metaKey || e.altKey) return;
    e.preventDefault();
    keys[e.key]();
  });
  for (const button of all("[data-zoom]", HTMLElement, canvas)) button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  for (const box of all(".box", SVGGElement, canvas)) {
    box.tabIndex = 0;
    box.addEventListener("click", () => pick(box));
    box.addEventListener("keydown", (e) => e.key === "Enter" && pick(box));
  }
}

/** @param {HTMLInputElement} input */
async function suggest(input) {
  const asked = input.value;
  const answer = await fetch(`/api/v1/search?q=${encodeURIComponent(asked)}`);
  /** @type {{nodes?: {name: string}[]}} */
  const { nodes = [] } = await answer.json();
  if (input.value === asked) input.list?.replaceChildren(...nodes.map((node) => new Option(node.name)));
}

document.addEventListener("submit", call);
document.addEventListener("click", () => complain(""));
document.addEventListener("keydown", (e) => {
  if (e.key !== "/" || e.target instanceof HTMLInputElement) return;
  e.preventDefault();
  document.getElementById("find")?.focus();
});
for (const tick of all("[name=fix]", HTMLInputElement)) {
  tick.addEventListener("change", () => {
    const fields = [...new FormData(tick.form ?? undefined)].map(([name, value]) => [name, String(value)]);
    history.replaceState(null, "", `?${new URLSearchParams(fields)}`);
    refresh("#gauge").catch(() => complain("The server does not answer, so the risk that is shown is out of date."));
  });
}
for (const form of all("#upload", HTMLFormElement)) {
  form.addEventListener("submit", (e) => {
    e.preventDefault();
    upload(form);
  });
}
for (const input of all("[list]", HTMLInputElement)) input.addEventListener("input", () => suggest(input));
all(".canvas", HTMLElement).forEach(explore);
listen();
