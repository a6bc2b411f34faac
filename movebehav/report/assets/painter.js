// Drawing the chosen tracks and places. Generators yield now and then, so the page stays alive.

const FEW_FIXES = 6000;
const SEGMENTS_A_STROKE = 64;

function* paintStudy(context, view, study, state) {
  if (state.layers.ranges) paintRanges(context, view, study, state);
  if (state.layers.forays) yield* paintForays(context, view, study, state);
  if (state.layers.tracks) yield* paintTracks(context, view, study, state);
  for (const kind of placeKinds(study)) yield* paintPlaces(context, view, kind, state);
}

/** Calls `add(i, fromX, fromY, x, y)` for each step that shows, and `addGap` for each gap. */
function* eachStep({ fixes }, { width, height, scale, left, top }, runs, add, addGap) {
  for (const [first, stop] of runs) {
    for (let i = first, fromX, fromY; i < stop; i++) {
      const x = fixes.x[i] * scale - left;
      const y = fixes.y[i] * scale - top;
      if (i > first && fixes.broken[i] < 2) {
        if (Math.abs(x - fromX) + Math.abs(y - fromY) < 1.5) continue;
        const aside = Math.max(x, fromX) < 0 || Math.min(x, fromX) > width;
        const shows = !aside && Math.max(y, fromY) >= 0 && Math.min(y, fromY) <= height;
        if (shows) (fixes.broken[i] ? addGap : add)?.(i, fromX, fromY, x, y);
      }
      fromX = x;
      fromY = y;
      if (i % 4096 === 0) yield;
    }
  }
}

function* paintTracks(context, view, study, state) {
  const { fixes } = study;
  const codes = fixes[state.colourBy];
  const colours = [study.colours.none, ...study.legends[state.colourBy].map((entry) => entry.colour)];
  let steps = 0;
  Object.assign(context, { lineWidth: 1.2, globalAlpha: 0.9 }).setLineDash([3, 4]);
  yield* eachStep(study, view, state.runs, () => steps++, (i, fromX, fromY, x, y) => {
    if (Math.hypot(x - fromX, y - fromY) > 20000) return; // Its dashes would take too long.
    context.strokeStyle = colours[state.colourBy === "animal" ? codes[i] + 1 : 0];
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(x, y);
    context.stroke();
  });
  context.setLineDash([]);
  const sparse = steps < FEW_FIXES;
  context.lineWidth = sparse ? 1.6 : 1;
  context.globalAlpha = sparse ? 0.8 : steps < 10 * FEW_FIXES ? 0.75 : 0.35;
  const pending = colours.map(() => ({ path: new Path2D(), count: 0 }));
  const stroke = (code) => {
    context.strokeStyle = colours[code];
    context.stroke(pending[code].path);
    pending[code] = { path: new Path2D(), count: 0 };
  };
  yield* eachStep(study, view, state.runs, (i, fromX, fromY, x, y) => {
    // The step that ends a flight is still flight, and takes the colour of the fix that it leaves.
    const landing = fixes.mode[i] === 3 && fixes.mode[i - 1] !== 3;
    const code = codes[landing ? i - 1 : i] + 1;
    pending[code].path.moveTo(fromX, fromY);
    pending[code].path.lineTo(x, y);
    if (++pending[code].count >= SEGMENTS_A_STROKE) stroke(code);
  });
  colours.forEach((_, code) => stroke(code));

  // In a crowd, fixes in flight are left to the lines, so that those on the ground can be seen.
  const { width, height, scale, left, top } = view;
  const [radius, last] = [steps < 1500 ? 2.3 : 1.3, new Int16Array(width * height).fill(-1)];
  context.globalAlpha = 0.9;
  for (const [first, stop] of state.runs) {
    for (let i = first; i < stop; i++) {
      const x = fixes.x[i] * scale - left;
      const y = fixes.y[i] * scale - top;
      if (x < 0 || y < 0 || x >= width || y >= height || (!sparse && fixes.mode[i] !== 3)) continue;
      const [cell, code] = [(y & ~1) * width + (x & ~1), codes[i] + 1];
      if (last[cell] >= 0 && (last[cell] === code || !sparse || steps > 500)) continue;
      last[cell] = code;
      context.fillStyle = colours[code];
      traceShape(context, "dot", x, y, radius);
      context.fill();
    }
    yield;
  }
  context.globalAlpha = 1;
}

function* paintForays(context, view, study, state) {
  const path = new Path2D();
  yield* eachStep(study, view, state.runs, (i, fromX, fromY, x, y) => {
    if (study.fixes.phase[i] < 1) return;
    path.moveTo(fromX, fromY);
    path.lineTo(x, y);
  });
  Object.assign(context, { strokeStyle: study.colours.forays, lineWidth: 9, globalAlpha: 0.55 });
  context.stroke(path);
  context.globalAlpha = 1;
}

function paintRanges(context, view, { ranges, colours }, { animal }) {
  const { points, range } = ranges;
  const opacity = animal < 0 ? Math.max(0.25 / ranges.animal.length, 0.008) : 0.06;
  Object.assign(context, { fillStyle: colours.ranges, strokeStyle: colours.ranges, lineWidth: 1.2 });
  for (let first = 0, stop = 0; first < points.length; first = stop) {
    const which = range[points.ring[first]];
    while (stop < points.length && range[points.ring[stop]] === which) stop++;
    if (animal >= 0 && ranges.animal[which] !== animal) continue;
    context.beginPath();
    traceRings(context, points, view, first, stop);
    context.globalAlpha = opacity;
    context.fill("evenodd");
    context.globalAlpha = 1;
    context.stroke();
  }
}

function traceShape(context, shape, x, y, size) {
  const corners = { triangle: [[0, -1], [0.95, 0.7], [-0.95, 0.7]], diamond: [[0, -1], [0.8, 0], [0, 1], [-0.8, 0]] }[shape];
  context.beginPath();
  if (corners) corners.forEach(([dx, dy]) => context.lineTo(x + dx * size, y + dy * size));
  else context.arc(x, y, size, 0, 2 * Math.PI);
  context.closePath();
}

function* paintPlaces(context, { width, height, scale, left, top }, kind, state) {
  const taken = new Set();
  for (const i of chosenPlaces(kind, state)) {
    const [x, y] = [kind.table.x[i] * scale - left, kind.table.y[i] * scale - top];
    const cell = `${x >> 3} ${y >> 3} ${kind.colour(i)}`;
    if (x < -20 || y < -20 || x > width + 20 || y > height + 20 || taken.has(cell)) continue;
    taken.add(cell);
    const ring = kind.shape === "ring";
    context.fillStyle = kind.colour(i) + (ring ? "22" : "");
    Object.assign(context, { strokeStyle: ring ? kind.colour(i) : "#fff", lineWidth: ring ? 1.4 : 0.9 });
    traceShape(context, kind.shape, x, y, kind.size(i));
    context.fill();
    context.stroke();
    if (taken.size % 500 === 0) yield;
  }
}
