// One metric over the nodes, with its median and its outliers named.

// Round values that span `low` to `high`.
function axisTicks(low, high, name) {
  const unit = bytesPerUnit(name);
  const span = high - low || Math.abs(high) || 1;
  const scale = unit ? 1024 ** Math.floor(Math.log2(Math.max(1, high * unit)) / 10) / unit : 1;
  const power = 10 ** Math.floor(Math.log10(span / scale / 5)) * scale;
  const step = [1, 2, 5, 10].map(factor => factor * power).find(one => one * 5.5 >= span);
  const flat = low === high ? 1 : 0;
  const first = Math.floor(low / step) - (low === 0 ? 0 : flat);
  const count = Math.max(2, Math.ceil(high / step) + flat - first + 1);
  return Array.from({length: count}, (_, i) => (first + i) * step);
}

function metricPlot({nodes, metrics}, open) {
  const varies = ({values}) => new Set(values.filter(value => value !== null)).size > 1;
  const first = metrics.find(one => one.outliers.length) ??
                metrics.find(one => one.compared && varies(one)) ?? metrics.find(varies) ?? metrics[0];
  const select = el('select', {id: 'metric', 'aria-label': 'Metric'}, metrics.map(one => el(
    'option', `${labelOf(one.check, one.instance)}: ${one.name}${one.outliers.length ? ' (outliers)' : ''}`)));
  select.selectedIndex = metrics.indexOf(first);
  const canvas = el('canvas', {id: 'plot-canvas', role: 'img', 'aria-labelledby': 'plot-caption'});
  const caption = el('p.dim', {id: 'plot-caption'});
  const metric = () => metrics[select.selectedIndex];
  const [top, bottom] = [14, 250];
  let points = [];

  // Returns the functions that place a node and a value.
  function drawAxes(pen, ticks, shown) {
    const digits = Math.min(12, Math.max(4, 2 + Math.ceil(
      Math.log10(Math.max(-ticks[0], ticks.at(-1)) / (ticks[1] - ticks[0])))));
    const labels = ticks.map(tick => valueText(metric().name, tick, digits));
    const left = Math.max(...labels.map(label => pen.measureText(label).width)) + 10;
    const right = canvas.clientWidth;
    const xOf = place => left + 8 + (place + 0.5) / shown.length * (right - left - 16);
    const yOf = value => bottom - (value - ticks[0]) / (ticks.at(-1) - ticks[0]) * (bottom - top);
    pen.fillStyle = colorOf('line');
    for (const tick of ticks) pen.fillRect(left, Math.round(yOf(tick)), right - left, 1);
    Object.assign(pen, {fillStyle: colorOf('dim'), textAlign: 'right'});
    labels.forEach((label, i) => pen.fillText(label, left - 8, yOf(ticks[i])));
    const names = Math.min(shown.length, Math.max(2, Math.floor((right - left) / 130)));
    pen.textAlign = 'center';
    for (let i = 0; i < names; ++i) {
      const place = Math.round(i * (shown.length - 1) / Math.max(1, names - 1));
      const name = clipped(shown[place].name, 14);
      pen.fillText(name, Math.min(xOf(place), right - pen.measureText(name).width / 2), bottom + 18);
    }
    return {xOf, yOf, left, right};
  }

  // Each beside its symbol, if that covers no other symbol or name.
  function drawNames(pen, odd, left, right) {
    const taken = odd.map(({x, y}) => [x - 8, x + 8, y]);
    Object.assign(pen, {fillStyle: colorOf('text'), textAlign: 'left'});
    for (const {node, x, y} of odd.slice(0, 200)) {
      const name = clipped(node.name, 20);
      const width = pen.measureText(name).width;
      const free = at => at > left && at + width < right &&
        taken.every(([from, to, level]) => from > at + width + 2 || to < at - 2 || Math.abs(level - y) > 13);
      const at = [x + 12, x - 12 - width].find(free);
      if (at === undefined) continue;
      taken.push([at - 8, at + width + 8, y]);
      pen.fillText(name, at, y);
    }
  }

  function draw() {
    const {name, values, outliers} = metric();
    const pen = penFor(canvas, bottom + 28);
    const shown = nodes.filter(node => node.shown && values[node.index] !== null);
    points = [];
    caption.textContent = 'No node that fits the filter has this metric.';
    if (shown.length === 0) return;
    const sorted = Float64Array.from(shown, node => values[node.index]).sort();
    const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
    const {xOf, yOf, left, right} = drawAxes(pen, axisTicks(sorted[0], sorted.at(-1), name), shown);
    points = shown.map((node, place) => ({node, x: xOf(place), y: yOf(values[node.index])}));

    const radius = shown.length > 2000 ? 1 : shown.length > 100 ? 2 : 3.5;
    Object.assign(pen, {fillStyle: colorOf('dot'), globalAlpha: shown.length > 100 ? 0.6 : 1});
    for (const {x, y} of points) {
      if (radius === 1) {
        pen.fillRect(x - 1, y - 1, 2, 2);
      } else {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
    Object.assign(pen, {fillStyle: colorOf('text'), globalAlpha: 1});
    for (let x = left; x < right; x += 9) pen.fillRect(x, Math.round(yOf(median)), 5, 1);
    const members = new Set(outliers.flatMap(one => one.members));
    const odd = points.filter(point => members.has(point.node));
    const stamp = stamper(pen);
    for (const {x, y} of odd) stamp('warn', x, y, 15);
    drawNames(pen, odd, left, right);
    caption.textContent = dotted(
      plural(shown.length, 'node'), `lowest ${valueText(name, sorted[0])}`,
      `median ${valueText(name, median)} (dashed)`, `highest ${valueText(name, sorted.at(-1))}`,
      odd.length > 0 && plural(odd.length, 'outlier'));
  }

  function nodeAt(x, y) {
    let [nearest, least] = [null, 12];
    for (const point of points) {
      const distance = Math.hypot(point.x - x, point.y - y);
      if (distance < least) [nearest, least] = [point.node, distance];
    }
    return nearest;
  }

  const tipOf = node => [el('b', node.name), el('p', valueText(metric().name, metric().values[node.index], 6))];
  makePointable(canvas, nodeAt, tipOf, open);
  select.onchange = draw;
  const element = card('plot', 'Metrics', select, canvas, caption);
  const show = series => {
    select.selectedIndex = metrics.indexOf(series);
    draw();
    element.scrollIntoView({block: 'nearest'});
  };
  const centreOf = node => points.filter(point => point.node === node).flatMap(({x, y}) => [x, y]);
  return {element, draw, show, centreOf};
}
