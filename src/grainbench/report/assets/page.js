// From the state to the page: the toggles, each part in its turn, and the start.

const NAVIGATION = { ranking: "Ranking", where: "Where", why: "Why", series: "Series", "not-scored": "Failures", about: "Settings" };

/** It draws only what the state has changed, so the rest keeps its scroll, its folds and its focus. */
function show() {
  const view = viewOf(), refocus = keyboardFocus();
  if (view) {
    state.moved = [...state.moved, ...movedBy(view)];
    Object.assign(state.keys[quantity().track], view.keys);
    const gaveWay = focusOnView(view);
    redrawn(document.querySelector("main"), [state.quantity, state.keys, state.picked, state.moved, state.unknown], () => {
      showToggles(view, gaveWay);
      showRanking(view, gaveWay);
      showWhere(view);
      showWhy();
    });
    showDialogs();
  } else {
    fill(document.getElementById("ranking"), html("h2", {}, "This campaign has nothing to score."));
  }
  document.querySelectorAll(".table").forEach((box) => box.refresh());
  document.querySelectorAll("a[data-at]").forEach((anchor) => (anchor.href = addressOf({ ...state, at: anchor.dataset.at })));
  refocus();
}

/** A way to give the focus back to the control that has it, once that has been drawn anew. */
function keyboardFocus() {
  const focused = document.activeElement, holder = focused?.closest("[id]");
  return () => {
    // A dialog that closes has given it back already.
    if (!holder || focused.isConnected || document.activeElement !== document.body) return;
    const found = document.getElementById(holder.id);
    const same = holder === focused ? found : [...(found?.querySelectorAll(focused.tagName) ?? [])].find((one) => one.textContent === focused.textContent);
    (same ?? document.getElementById("ranking")).focus({ preventScroll: true });
  };
}

/** `asked` is the toggle that the reader pressed. */
function showView(view, asked, picked = heldFocus()) {
  const { track } = quantity(view.quantity), moved = movedBy(view).filter(({ name }) => name !== asked);
  go({ quantity: view.quantity, keys: { ...state.keys, [track]: { ...state.keys[track], ...view.keys } }, picked, moved });
}

const choiceInWords = (value) => (value === ALL ? "all" : value);

/** What the page changed that the reader did not. It stands by the toggles, which are always in sight. */
function notice(gaveWay) {
  const moved = state.moved.map(({ name, from, to }) => `This view has no ${name} ${choiceInWords(from)}, so the ${name} is ${choiceInWords(to)}. `);
  return (moved.length > 0 || gaveWay.length > 0) && html("p", { id: "notice", class: "warning", role: "status" },
    moved, gaveWay.length > 0 && `${notCovering(gaveWay)} this view. ${focusInWords()}`);
}

function showToggles(view, gaveWay) {
  const { track } = quantity();
  const quantities = Object.values(data.quantities).map(({ key, symbol, name }) => ({ value: key, text: symbol, title: name }));
  const choices = (name) => choicesFor(name).map((value) => ({ value, text: choiceInWords(value), title: explanationOf(track, value) }));
  fill(document.querySelector("#bar summary"), describe(view));
  fill(document.getElementById("toggles"),
    toggle("quantity", quantities, state.quantity, (value) => viewOf(value)),
    Object.keys(view.keys).map((name) => toggle(name, choices(name), view.keys[name], (value) => viewOf(state.quantity, { [name]: value }))),
    notice(gaveWay));
}

function toggle(name, choices, chosen, viewFor) {
  const buttons = choices.map(({ value, text, title }, at) =>
    html("button", { id: `${name}-${at}`, type: "button", value, title, "aria-pressed": String(chosen === value), click: () => showView(viewFor(value), name) }, text));
  return html("fieldset", { name }, html("legend", {}, name), buttons);
}

/** The tables of other tracks than the quantity's are a click away. */
function showWhy() {
  const tracks = tracksInTurn(), [current, ...others] = tracks, section = document.getElementById("why");
  const orNone = (...parts) => (present(parts).length ? parts : note("Nothing that is scored here has a diagnosis."));
  const folded = others.filter((track) => scriptOf(track).why).map((track) => fold(`From the ${track} track`, () => orNone(scriptOf(track).why())));
  section.dataset.about = aboutFocus();
  fill(section, html("h2", {}, "Why?"), orNone(tracks.map((track) => scriptOf(track).inWords?.()), scriptOf(current).why?.(), folded));
}

/** The quantity's own comes first. */
const tracksInTurn = () => distinct([quantity().track, ...Object.keys(data.tracks)]);

/** On a small screen the toggles fold into a line. No heading is scrolled to where they would cover it. */
function fitBar() {
  const bar = document.getElementById("bar"), roomy = matchMedia("(min-width: 760px) and (min-height: 500px)");
  const fit = () => {
    bar.open = roomy.matches;
    bar.classList.toggle("roomy", roomy.matches);
    leaveRoom();
  };
  const leaveRoom = () => (document.documentElement.style.scrollPaddingTop = `${roomy.matches ? bar.offsetHeight + 6 : 0}px`);
  roomy.addEventListener("change", fit);
  new ResizeObserver(leaveRoom).observe(bar);
  fit();
}

function unpacked(id) {
  const holder = document.getElementById(id), text = atob(holder.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  holder.remove();
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

async function start() {
  data = await unpacked("data").json();
  Object.assign(state, stateOf(location.hash));
  document.getElementById("summary").textContent = [
    count(data.potentials.filter((potential) => !potential.shipped).length, "potential"),
    ...Object.values(data.tracks).map(({ opening }) => quantity(opening.quantity)).map(({ items, noun }) => count(items.total, ...noun)),
  ].join(" · ");
  showSeries();
  showFailures();
  showSettings();
  fill(document.querySelector("nav"), Object.entries(NAVIGATION).map(([at, text]) => !document.getElementById(at).hidden && sectionLink(at, text)));
  show();
  fitBar();
  scrollToSection();
  addEventListener("popstate", followAddress);
  // Last, since it takes as long as all the rest.
  document.head.append(html("script", {}, await unpacked("plotly").text()));
  drawPlots();
}
