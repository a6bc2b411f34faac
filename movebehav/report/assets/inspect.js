// What a click on the map tells.

const REACH_PX = 12;

function nearestRow(table, rows, x, y, reach) {
  let [nearest, least] = [-1, reach * reach];
  for (const i of rows) {
    const squared = (table.x[i] - x) ** 2 + (table.y[i] - y) ** 2;
    if (squared < least) [nearest, least] = [i, squared];
  }
  return nearest;
}

function* rowsOf(runs) {
  for (const [first, stop] of runs) for (let i = first; i < stop; i++) yield i;
}

function describeFix({ fixes, legends, clock, timezone }, i) {
  const name = (legend) => legends[legend][fixes[legend][i]]?.name;
  return [
    element("strong", {}, name("animal")),
    facts([
      ["Time", `${clock(fixes.time[i])} ${timezone}`],
      ["Behaviour", name("behaviour")],
      ["Confidence", amount(100 * fixes.probability[i], "%")],
      ["Flight", name("mode")],
      ["Speed", amount(fixes.speed[i], " m/s", 1)],
      ["Height", amount(fixes.height[i], " m")],
      ["ODBA", amount(fixes.odba[i], " m/s²", 1)],
      ["Phase", name("phase")],
    ]),
  ];
}

function describePlace({ animals, clock, timezone }, { layer, table }, i) {
  const [who, when] = [animals[table.animal?.[i]]?.name, `${clock(table.start[i])} ${timezone}`];
  const stay = [["Animal", who], ["From", when], ["For", duration(table.duration[i])]];
  const [title, rows] = {
    roosts: () => ["Roost", [["Animal", who], ["Last fix", when]]],
    stops: () => ["Day stop", stay],
    eating: () => ["Eating event", [...stay, ["Rule", `${table.rule[i]}`]]],
    sites: () => [
      table.feeding[i] ? "Feeding site" : "Roost site",
      [["Visits", `${table.visits[i]}`], ["Animals", `${table.visitors[i]}`], ["First visit", when]],
    ],
  }[layer]();
  return [element("strong", {}, title), facts(rows)];
}

/** Opens a popup on the nearest fix, and on the topmost place, within reach of a click. */
function inspect(map, study, state, { lat, lng }, chooseDay) {
  const [x, y, reach] = [mercatorX(lng), mercatorY(lat), REACH_PX / viewOf(map).scale];
  const content = element("div", { className: "mb-popup" });
  let anchor;
  const fix = nearestRow(study.fixes, rowsOf(state.layers.tracks ? state.runs : []), x, y, reach);
  if (fix >= 0) {
    const day = study.days.stop.findIndex((stop) => stop > fix);
    const button = element("button", { type: "button", onclick: () => chooseDay(day) }, "Show this day");
    content.append(...describeFix(study, fix), ...(day === state.day ? [] : [button]));
    anchor = [study.fixes.lat[fix], study.fixes.lon[fix]];
  }
  for (const kind of placeKinds(study).reverse()) {
    const i = nearestRow(kind.table, chosenPlaces(kind, state), x, y, reach);
    if (i < 0) continue;
    content.append(...describePlace(study, kind, i));
    anchor ??= [kind.table.lat[i], kind.table.lon[i]];
    if (kind.layer !== "sites" && !state.layers.sites) break;
  }
  if (anchor) L.popup({ maxHeight: 320, minWidth: 200 }).setLatLng(anchor).setContent(content).openOn(map);
}
