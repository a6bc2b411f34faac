// The study's tables in the browser, and which of their rows the reader has chosen.

const mercatorX = (lon) => lon / 360 + 0.5;
const mercatorY = (lat) =>
  0.5 - Math.atanh(Math.sin((Math.max(-85.05, Math.min(85.05, lat)) * Math.PI) / 180)) / (2 * Math.PI);

/** A table, with x and y on the unit square of the web's Mercator projection. */
async function located(packed) {
  const table = await unpack(packed);
  return Object.assign(table, { x: table.lon.map(mercatorX), y: table.lat.map(mercatorY) });
}

async function loadStudy(data) {
  const tables = [data.fixes, data.stops, data.roosts, data.sites, data.ranges.points];
  const [fixes, stops, roosts, sites, rings, fine, coarse] = await Promise.all(
    [...tables, data.outline.fine, data.outline.coarse].map(located),
  );
  const days = await unpack(data.days);
  days.stop = days.first.map((_, day) => (day + 1 < days.length ? days.first[day + 1] : fixes.length));
  Object.assign(fixes, { animal: new Int32Array(fixes.length), phase: new Int8Array(fixes.length) });
  let [earliest, latest] = [Infinity, -Infinity];
  for (let day = 0; day < days.length; day++) {
    for (const name of ["animal", "phase"]) fixes[name].fill(days[name][day], days.first[day], days.stop[day]);
    earliest = Math.min(earliest, fixes.time[days.first[day]]);
    latest = Math.max(latest, fixes.time[days.stop[day] - 1]);
  }
  return {
    ...data,
    ...{ fixes, days, stops, roosts, sites, earliest, latest },
    ranges: { ...data.ranges, points: rings },
    outline: { ...data.outline, fine, coarse },
    legends: { behaviour: data.behaviours, mode: data.modes, phase: data.phases, animal: data.animals },
    clock: clockIn(data.timezone),
  };
}

/** The runs of fixes, as [first, stop), of the chosen animal and times. */
function chosenRuns({ days, fixes }, { animal, from, to }) {
  const runs = [];
  for (let day = 0; day < days.length; day++) {
    let [first, stop] = [days.first[day], days.stop[day]];
    if (animal >= 0 && days.animal[day] !== animal) continue;
    if (fixes.time[first] > to || fixes.time[stop - 1] < from) continue;
    while (fixes.time[first] < from) first++;
    while (fixes.time[stop - 1] > to) stop--;
    if (runs.length && runs.at(-1)[1] === first) runs.at(-1)[1] = stop;
    else if (stop > first) runs.push([first, stop]);
  }
  return runs;
}

/** The kinds of place, in the order in which they are drawn. */
function placeKinds({ sites, stops, roosts, colours }) {
  return [
    {
      layer: "sites", table: sites, shape: "ring", has: () => true,
      size: (i) => Math.min(4 + 1.1 * Math.sqrt(sites.visits[i]), 18),
      colour: (i) => (sites.feeding[i] ? colours.eating : colours.roosts),
    },
    { layer: "stops", table: stops, shape: "dot", has: (i) => !stops.rule[i], size: () => 3.5, colour: () => colours.stops },
    { layer: "eating", table: stops, shape: "diamond", has: (i) => stops.rule[i], size: () => 5.5, colour: () => colours.eating },
    { layer: "roosts", table: roosts, shape: "triangle", has: () => true, size: () => 5, colour: () => colours.roosts },
  ];
}

function* chosenPlaces({ layer, table, has }, { layers, animal, from, to }) {
  for (let i = 0; layers[layer] && i < table.length; i++) {
    const theirs = animal < 0 || !table.animal || table.animal[i] === animal;
    if (has(i) && theirs && table.start[i] <= to && table.start[i] + table.duration[i] >= from) yield i;
  }
}

function boundsOf({ fixes }, runs) {
  let [south, west, north, east] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [first, stop] of runs) {
    for (let i = first; i < stop; i++) {
      [south, north] = [Math.min(south, fixes.lat[i]), Math.max(north, fixes.lat[i])];
      [west, east] = [Math.min(west, fixes.lon[i]), Math.max(east, fixes.lon[i])];
    }
  }
  return [[south, west], [north, east]];
}
