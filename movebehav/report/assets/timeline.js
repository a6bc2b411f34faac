// One day's height, speed, ODBA and behaviour against time.

function showTimeline(panel, map, study, day, close) {
  const { days, fixes, legends, colours } = study;
  const [first, stop] = [days.first[day], days.stop[day]];
  const canvas = element("canvas", { role: "img", ariaLabel: "The day's height, speed, ODBA and behaviour" });
  const readout = element("p", { className: "mb-hint" }, "Point at the timeline to follow the animal.");
  panel.replaceChildren(
    element("button", { type: "button", className: "mb-close", ariaLabel: "Close the day", onclick: close }, "×"),
    element("strong", {}, `${study.animals[days.animal[day]].name} · ${isoDate(days.date[day])}`),
    facts([
      ["Distance", distance(days.distance[day])],
      ["Farthest", distance(days.reach[day])],
      ["In flight", duration(days.flight[day])],
      ["Phase", legends.phase[days.phase[day]]?.name],
    ]),
    canvas,
    readout,
  );
  const kind = study.behaviours.length ? "behaviour" : "mode";
  const series = [["Height, m", fixes.height], ["Speed, m/s", fixes.speed], ["ODBA, m/s²", fixes.odba]].filter(
    ([, values]) => values.subarray(first, stop).some(Number.isFinite),
  );
  const [width, row, margin] = [panel.clientWidth - 28, 92, 38];
  const strip = series.length * row + 22;
  const context = freshContext(canvas, width, strip + 56);
  const [begin, end] = [fixes.time[first], fixes.time[stop - 1]];
  const across = (time) => margin + ((time - begin) / (end - begin || 1)) * (width - margin - 6);
  const label = (text, x, y, textAlign, fillStyle = LETTERING) =>
    Object.assign(context, { textAlign, fillStyle }).fillText(text, x, y);

  series.forEach(([title, values], k) => {
    const known = values.subarray(first, stop).filter(Number.isFinite).sort();
    const [low, high] = [values === fixes.height ? known[0] : 0, known.at(-1)];
    const up = (value) => (k + 1) * row - ((value - low) / (high - low || 1)) * (row - 26);
    label(title, margin, k * row + 18, "left", colours.ink);
    context.beginPath();
    for (const level of new Set([low, high])) {
      label(amount(level, "", high < 10 ? 1 : 0), margin - 5, up(level) + 3, "right");
      context.moveTo(margin, up(level));
      context.lineTo(width - 6, up(level));
    }
    Object.assign(context, { strokeStyle: "#e2e5e8", lineWidth: 1 }).stroke();
    context.beginPath();
    for (let i = first; i < stop; i++) {
      if (fixes.broken[i] || Number.isNaN(values[i - 1])) context.moveTo(across(fixes.time[i]), up(values[i]));
      context.lineTo(across(fixes.time[i]), up(values[i]));
    }
    Object.assign(context, { strokeStyle: colours.ink, lineWidth: 1.1 }).stroke();
  });
  label(kind === "mode" ? "Flight" : "Behaviour", margin, strip - 5, "left", colours.ink);
  for (let i = first; i < stop; i++) {
    const before = i === first || fixes.broken[i] ? i : i - 1;
    const after = i + 1 === stop || fixes.broken[i + 1] ? i : i + 1;
    const [from, to] = [before, after].map((j) => across((fixes.time[i] + fixes.time[j]) / 2));
    context.fillStyle = legends[kind][fixes[kind][i]]?.colour ?? colours.none;
    context.fillRect(from, strip, to - from + 0.4, 18);
  }
  const tick = [60, 300, 900, 1800, 3600, 7200, 10800].find((seconds) => (end - begin) / seconds <= 6) ?? 21600;
  for (let time = Math.ceil(begin / tick) * tick; time <= end; time += tick) {
    label(study.clock(time).slice(11, 16), Math.min(across(time), width - 16), strip + 33, "center");
  }
  label(study.timezone, width - 6, strip + 49, "right");

  const marker = L.circleMarker([0, 0], { radius: 7, color: colours.ink, weight: 2, fillColor: "#fff", fillOpacity: 0.7, interactive: false });
  canvas.onpointerleave = () => marker.remove();
  canvas.onpointermove = ({ offsetX }) => {
    let i = first;
    while (i + 1 < stop && across((fixes.time[i] + fixes.time[i + 1]) / 2) < offsetX) i++;
    marker.setLatLng([fixes.lat[i], fixes.lon[i]]).addTo(map);
    const parts = [study.clock(fixes.time[i]).slice(11), legends[kind][fixes[kind][i]]?.name];
    parts.push(amount(fixes.speed[i], " m/s", 1), amount(fixes.height[i], " m"));
    readout.textContent = parts.filter(Boolean).join(" · ");
  };
}
