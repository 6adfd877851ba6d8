"use strict";
for (const episode of document.querySelectorAll(".episode")) {
  const all = (selector) => [...episode.querySelectorAll(selector)];
  const frames = all(".spectator figure"), looks = all(".robot figure");
  const rows = all(".timeline button"), lines = all(".line");
  const [slider] = all("input"), [clock] = all("output"), [play] = all(".controls button");
  const length = +slider.max;
  let timer = null, current = null;

  // Scrolls the list alone, so that the frame stays where it is.
  const mark = (items, chosen) => {
    for (const item of items) item.ariaCurrent = item === chosen ? "true" : null;
    if (!chosen) return;
    const list = chosen.parentElement, top = chosen.offsetTop - list.scrollTop;
    if (top < 0 || top + chosen.offsetHeight > list.clientHeight) list.scrollTop += top - list.clientHeight / 2;
  };
  const rowAt = (time) =>
    rows.findLast((row) => +row.dataset.time <= time && time <= +row.dataset.end) ??
    rows.findLast((row) => +row.dataset.time <= time);
  const show = (time, row = rowAt(time)) => {
    const gap = (frame) => Math.abs(frame.dataset.at - time);
    const nearest = frames.reduce((best, frame) => (gap(frame) < gap(best) ? frame : best), frames[0]);
    const latest = looks.findLast((look) => +look.dataset.at <= time) ?? looks[0];
    for (const figure of [...frames, ...looks]) figure.hidden = figure !== nearest && figure !== latest;
    slider.value = time;
    clock.value = `${time.toFixed(1)} s`;
    mark(rows, (current = row));
    mark(lines, lines.find((line) => line.dataset.line === row?.dataset.line));
    for (const cursor of all(".cursor"))
      cursor.setAttribute("transform", `translate(${(all(".plot")[0].getAttribute("width") * time) / length})`);
  };
  const pause = () => { clearInterval(timer); timer = null; play.textContent = "Play"; };
  const seek = (time, row) => { pause(); show(Math.min(Math.max(time, 0), length), row); };
  const go = (row) => seek((+row.dataset.time + +row.dataset.end) / 2, row);

  rows.forEach((row, index) => {
    row.onclick = () => go(row);
    row.onkeydown = (event) => {
      const next = rows[{ ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: rows.length - 1 }[event.key]];
      if (next) { event.preventDefault(); next.focus(); go(next); }
    };
  });
  for (const line of lines) {
    const own = rows.filter((row) => row.dataset.line === line.dataset.line && row.matches(".depth0"));
    if (!own.length) continue;
    line.tabIndex = 0;
    line.role = "button";
    // A line in a loop goes to its next turn.
    line.onclick = () => go(own[(own.indexOf(current) + 1) % own.length]);
    line.onkeydown = (event) => {
      if (event.key === "Enter" || event.key === " ") { event.preventDefault(); line.click(); }
    };
  }
  for (const chart of all("svg"))
    chart.onclick = (event) => {
      const box = chart.querySelector(".plot").getBoundingClientRect();
      seek(((event.clientX - box.left) / box.width) * length);
    };
  slider.oninput = () => seek(+slider.value);
  play.onclick = () => {
    if (timer) return pause();
    if (+slider.value >= length) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => (+slider.value >= length ? pause() : show(Math.min(+slider.value + 0.1, length))), 100);
  };
  all(".controls")[0].hidden = false;
  show(+episode.dataset.opening);
}
