// The bars around the map, and the state that they change.

const SLIDER_STEPS = 1000;
const FIT = { padding: [36, 36], maxZoom: 16, animate: false };
const COLOURINGS = { behaviour: "Behaviour", mode: "Flight mode", phase: "Phase", animal: "Animal" };
const LAYERS = {
  tracks: ["Tracks"], roosts: ["Roosts", "triangle"], stops: ["Stops", "dot"], eating: ["Eating events", "diamond"],
  sites: ["Sites", "ring"], ranges: ["Ranges", "area"], forays: ["Forays", "band"],
};

function menu(title, name, options, onchange) {
  const select = element("select", { name, onchange: () => onchange(select.value) });
  select.append(...options.map(([value, text]) => new Option(text, value)));
  return [element("label", { className: "mb-field" }, element("span", {}, title), select), select];
}

function layerSwitches(study, state, update) {
  const { stops, ranges, days, colours } = study;
  const empty = {
    stops: !stops.rule.includes(0), eating: !stops.rule.some(Boolean),
    ranges: !ranges.points.length, forays: !days.phase.some(Boolean),
  };
  const switches = Object.entries(LAYERS).filter(([name]) => !empty[name]).map(([name, [title, shape]]) => {
    const onchange = ({ target }) => update({ layers: { ...state.layers, [name]: target.checked } });
    const box = element("input", { type: "checkbox", name, checked: Boolean(state.layers[name]), onchange });
    return element("label", {}, box, shape ? swatch(colours[name] ?? colours.roosts, shape) : "", title);
  });
  return element("div", { className: "mb-layers", role: "group", ariaLabel: "Layers" }, ...switches);
}

function basemapButtons(map, study) {
  const show = addBasemap(map, study);
  const buttons = ["outline", ...Object.keys(study.tiles)].map((name) =>
    element("button", {
      type: "button", name, onclick: () => choose(name),
      title: name === "outline" ? "Needs no network" : "Fetches tiles, which tells their server where you look",
    }, name[0].toUpperCase() + name.slice(1)),
  );
  function choose(name) {
    show(name);
    for (const button of buttons) button.setAttribute("aria-pressed", button.name === name);
  }
  choose(study.tilesAtStart ?? "outline");
  return element("div", { className: "mb-basemaps", role: "group", ariaLabel: "Background" }, ...buttons);
}

/** Two sliders and a button that moves the range between them through the times on offer. */
function timeBar(study, state, update) {
  const slider = (name, ariaLabel) =>
    element("input", { type: "range", name, ariaLabel, min: 0, max: SLIDER_STEPS, oninput: slide });
  const [from, to] = [slider("from", "Start of the time range"), slider("to", "End of the time range")];
  const play = element("button", { type: "button", name: "play", onclick: () => (timer ? pause() : begin()) }, "Play");
  const [times, count] = [element("output"), element("span", { className: "mb-count" })];
  const track = element("div", { className: "mb-range" }, from, to);
  let timer;

  function show(low, high) {
    [from.value, to.value] = [low, high];
    const [begins, ends] = state.span;
    const at = (value) => begins + ((ends - begins) * value) / SLIDER_STEPS;
    update({ from: at(low), to: at(high) });
  }
  function slide() {
    pause();
    show(Math.min(from.value, to.value), Math.max(from.value, to.value));
  }
  function pause() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }
  function begin() {
    const whole = to.value - from.value === SLIDER_STEPS;
    const width = whole ? SLIDER_STEPS / 12 : to.value - from.value;
    let end = +to.value === SLIDER_STEPS ? width : +to.value;
    play.textContent = "Pause";
    const advance = () => {
      end = Math.min(end + 3, SLIDER_STEPS);
      show(end - width, end);
      if (end === SLIDER_STEPS) pause();
    };
    timer = setInterval(advance, 70);
    advance();
  }
  return {
    node: element("div", { className: "mb-time" }, play, track, times, count),
    reset() {
      pause();
      show(0, SLIDER_STEPS);
    },
    refresh() {
      const shown = state.runs.reduce((sum, [first, stop]) => sum + stop - first, 0);
      const thinned = study.fixes.length < study.totalFixes;
      track.style.cssText = `--from: ${from.value / SLIDER_STEPS}; --to: ${to.value / SLIDER_STEPS}`;
      times.value = `${study.clock(state.from).slice(0, 16)} to ${study.clock(state.to).slice(0, 16)} ${study.timezone}`;
      count.dataset.shown = shown;
      count.textContent = amount(shown, shown === 1 ? " fix" : " fixes") + (thinned ? `, thinned from a study of ${amount(study.totalFixes, "")}` : "");
    },
  };
}

function fillLegend(legend, study, { colourBy, runs }) {
  const codes = study.fixes[colourBy];
  const present = new Uint8Array(study.legends[colourBy].length + 1);
  for (const [first, stop] of runs) for (let i = first; i < stop; i++) present[codes[i] + 1] = 1;
  const entries = [...study.legends[colourBy].filter((_, code) => present[code + 1])];
  if (present[0]) entries.push({ name: "not classified", colour: study.colours.none });
  const items = entries.map(({ name, colour }) => element("li", { title: name }, swatch(colour, "line"), name));
  legend.replaceChildren(element("strong", {}, COLOURINGS[colourBy]), element("ul", {}, ...items));
}

async function start(map) {
  const container = map.getContainer();
  const study = await loadStudy(JSON.parse(document.getElementById(`${container.id}_data`).textContent));
  const { days, fixes, animals } = study;
  const few = study.roosts.length <= 250;
  const state = { colourBy: study.colourBy, animal: -1, day: -1, runs: [], layers: { tracks: true, roosts: few, eating: few } };
  const layer = new CanvasLayer("mb-tracks", 350, (context, view) => paintStudy(context, view, study, state));
  const legend = element("div", { className: "mb-legend" });
  const panel = element("aside", { className: "mb-day", hidden: true });
  const time = timeBar(study, state, update);

  function update(changes) {
    Object.assign(state, changes);
    state.runs = chosenRuns(study, state);
    fillLegend(legend, study, state);
    time.refresh();
    layer.redraw();
  }
  function choose(animal, day) {
    const own = [...days.animal.keys()].filter((k) => days.animal[k] === (animals.length > 1 ? animal : 0));
    const [first, last] = day >= 0 ? [day, day] : [own[0], own.at(-1)];
    const span = own.length ? [fixes.time[days.first[first]], fixes.time[days.stop[last] - 1]] : [study.earliest, study.latest];
    Object.assign(state, { animal, day, span });
    dayMenu.replaceChildren(new Option(own.length ? "All days" : "Choose an animal", -1));
    for (const k of own) dayMenu.append(new Option(`${isoDate(days.date[k])} · ${distance(days.distance[k]) || "one fix"}`, k));
    [animalMenu.value, dayMenu.value, dayMenu.disabled, panel.hidden] = [animal, day, !own.length, day < 0];
    map.closePopup().invalidateSize({ animate: false });
    time.reset();
    map.fitBounds(boundsOf(study, state.runs), FIT);
    if (day >= 0) showTimeline(panel, map, study, day, () => choose(animal, -1));
  }
  const colourings = Object.entries(COLOURINGS).filter(([name]) => study.legends[name].length);
  const [colourField, colourMenu] = menu("Colour by", "colour", colourings, (colourBy) => update({ colourBy }));
  const everyone = [[-1, "All animals"], ...animals.map(({ name }, k) => [k, name])];
  const [animalField, animalMenu] = menu("Animal", "animal", everyone, (value) => choose(+value, -1));
  const [dayField, dayMenu] = menu("Day", "day", [], (value) => choose(state.animal, +value));
  colourMenu.value = state.colourBy;

  const stage = element("div", { className: "mb-stage" });
  const bar = element("div", { className: "mb-bar" }, colourField, animalField, dayField, basemapButtons(map, study));
  const app = element("div", { className: "mb-app" }, bar, layerSwitches(study, state, update), stage, time.node);
  container.replaceWith(app);
  stage.append(container, panel);
  L.control.scale({ imperial: false }).addTo(map);
  Object.assign(L.control({ position: "bottomright" }), { onAdd: () => legend }).addTo(map);
  L.DomEvent.disableScrollPropagation(legend).disableClickPropagation(legend);
  layer.addTo(map);
  map.on("click", ({ latlng }) => inspect(map, study, state, latlng, (day) => choose(days.animal[day], day)));
  // In a long page the wheel scrolls, until the reader has clicked on the map.
  if (app.parentElement !== document.body) {
    map.scrollWheelZoom.disable();
    map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
  }
  matchMedia("print").onchange = () => {
    map.invalidateSize({ animate: false });
    if (state.runs.length) map.fitBounds(boundsOf(study, state.runs), FIT);
  };
  choose(-1, -1);
  map.fire("moveend");
  app.dataset.ready = true;
}
