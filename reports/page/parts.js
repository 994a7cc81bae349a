// Small parts that the whole page uses. Text enters the page only as text nodes, through el().

// Worst first. Paths are on a grid of 16 by 16, and serve both the icons and the canvases.
const STATUSES = {
  fail: {word: 'Fail', shape: 'M1 1H15V15H1Z', mark: 'M5 5L11 11M11 5L5 11', ink: 'on-dark'},
  unanswered: {
    word: 'No answer', shape: 'M8 .5A7.5 7.5 0 0 0 8 15.5A7.5 7.5 0 0 0 8 .5Z', mark: 'M4.5 8H11.5',
    ink: 'on-dark',
  },
  error: {
    word: 'Error', shape: 'M8 -.5L16.5 8L8 16.5L-.5 8Z', ink: 'on-dark',
    mark: 'M6.2 6.2C6.4 3.8 10 4 9.8 6.4C9.7 7.6 8 7.6 8 9M8 11.8V11.9',
  },
  warn: {word: 'Warn', shape: 'M8 .5L16 15H0Z', mark: 'M8 6V9.6M8 12.5V12.6', ink: 'on-light'},
  pass: {word: 'Pass', shape: 'M4 2H12Q14 2 14 4V12Q14 14 12 14H4Q2 14 2 12V4Q2 2 4 2Z', mark: ''},
  skip: {word: 'Skip', shape: 'M3 6.5H13V9.5H3Z', mark: ''},
};
const gravityOf = status => -Object.keys(STATUSES).indexOf(status);
const isTrouble = status => gravityOf(status) > gravityOf('pass');

// el('p.dim', {id: 'x', onclick}, 'text', child, [more]); null, false and '' are left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (key.startsWith('on')) element[key] = value;
      else element.setAttribute(key, value);
    }
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const countText = count => count.toLocaleString('en');
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const labelOf = (check, name) => (name ? `${check} (${name})` : check);
const timeText = time => time.replace('T', ' ').replace(/Z$/, ' UTC');
const dotted = (...texts) => texts.filter(Boolean).join(' · ');

// A value's name tells its unit.
const bytesPerUnit = name => (name.endsWith('_kib') ? 1024 : name.endsWith('_bytes') ? 1 : 0);
function valueText(name, value, digits = 4) {
  if (typeof value !== 'number') return typeof value === 'string' ? value : JSON.stringify(value);
  const rounded = number => (Math.abs(number) >= 10 ** digits ? countText(Math.round(number))
                                                              : String(+number.toPrecision(digits)));
  const bytes = value * bytesPerUnit(name);
  if (bytes <= 0) return rounded(value);
  const power = Math.max(0, Math.min(5, Math.floor(Math.log2(bytes) / 10)));
  return `${rounded(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

function icon(status) {
  const svgElement = (tag, attributes) => {
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return element;
  };
  const {shape, mark, ink} = STATUSES[status];
  const stroke = `fill:none;stroke:var(--${ink});stroke-width:1.8;stroke-linecap:round`;
  return fill(svgElement('svg', {class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': true}),
              svgElement('path', {d: shape, style: `fill:var(--${status})`}),
              mark && svgElement('path', {d: mark, style: stroke}));
}

const badge = (status, word = STATUSES[status].word) => el(`span.badge.${status}`, icon(status), word);

const card = (id, title, aside, ...children) =>
  el('section.card.stack', {id}, el('div.row.spread', el('h2', title), aside), children);

// Rows of [label, value]; those with no value are left out.
const fields = (rows, selector = 'dl') =>
  el(selector, rows.map(([label, value]) => value && [el('dt', label), el('dd', value)]));

function copyButton(text) {
  const button = el('button.button', 'Copy');
  button.onclick = async () => {
    // The clipboard's own interface is missing where the page is served without TLS.
    const copyByEvent = () => {
      document.addEventListener('copy', event => {
        event.clipboardData.setData('text/plain', text);
        event.preventDefault();
      }, {once: true});
      return document.execCommand('copy');
    };
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied || copyByEvent() ? 'Copied' : 'Not copied';
  };
  button.onblur = button.onmouseleave = () => { button.textContent = 'Copy'; };
  return button;
}

// Fills `box` with the first of `items`, and a button for more.
function showSome(box, items, render, step, ifNone) {
  const showFrom = (first, count) => {
    box.append(...items.slice(first, first + count).map(render));
    const left = items.length - first - count;
    if (left <= 0) return;
    const more = el('button.button.more', `Show more (${countText(left)} left)`);
    more.onclick = () => {
      more.remove();
      showFrom(first + count, Math.min(count * 2, 500));
    };
    box.append(more);
  };
  fill(box, items.length === 0 && el('p.dim', ifNone));
  showFrom(0, step);
  return box;
}

// The tiles that count each status, and the search field. Calls `changed` with the filter.
function filterBar(items, always, placeholder, changed) {
  const chosen = new Set();
  const input = el('input', {id: 'filter', type: 'search', placeholder, 'aria-label': placeholder});
  const matched = el('span.dim', {id: 'matched', role: 'status'});
  const clear = el('button.button', {id: 'clear', hidden: ''}, 'Clear');
  const tiles = Object.keys(STATUSES).flatMap(status => {
    const count = items.filter(item => item.status === status).length;
    if (count === 0 && !always.includes(status)) return [];
    const tile = el(`button.card.tile.${status}`, {value: status, 'aria-pressed': false},
                    el('span.row', icon(status), STATUSES[status].word), el('b', countText(count)));
    tile.disabled = count === 0;
    tile.onclick = () => {
      if (!chosen.delete(status)) chosen.add(status);
      update();
    };
    return tile;
  });
  function update() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const tile of tiles) tile.setAttribute('aria-pressed', chosen.has(tile.value));
    const count = changed({words, allows: status => chosen.size === 0 || chosen.has(status)});
    clear.hidden = words.length + chosen.size === 0;
    matched.textContent = clear.hidden ? '' : `${countText(count)} of ${countText(items.length)}`;
  }
  input.oninput = update;
  clear.onclick = () => {
    input.value = '';
    chosen.clear();
    update();
    input.focus();
  };
  return {parts: [el('div.tiles', tiles), el('div.row', {id: 'search'}, input, matched, clear)], update};
}

function pageHeader(report, status, verdict, ...about) {
  return el('header.stack',
            el('div.row.spread', el('span.brand', `cluster-check ${report.version}`),
               el('span.dim', timeText(report.time))),
            el('h1.row', badge(status), verdict), el('p.dim', dotted(...about)));
}

const colorOf = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// Clears `canvas`, gives it a height, and returns a pen that works in CSS pixels.
function penFor(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${colorOf('mono')}`;
  pen.textBaseline = 'middle';
  return pen;
}

// Returns a function that draws a status's symbol around a point.
function stamper(pen) {
  const looks = {};
  for (const [status, {shape, mark, ink}] of Object.entries(STATUSES)) {
    looks[status] = [new Path2D(shape), colorOf(status), mark && new Path2D(mark), colorOf(ink)];
  }
  return (status, x, y, size) => {
    const [shape, color, mark, ink] = looks[status];
    pen.save();
    pen.transform(size / 16, 0, 0, size / 16, x - size / 2, y - size / 2);
    pen.fillStyle = color;
    pen.fill(shape);
    if (mark) Object.assign(pen, {strokeStyle: ink, lineWidth: 1.8, lineCap: 'round'}).stroke(mark);
    pen.restore();
  };
}

// Lets the pointer find nodes on a canvas: a tip over them, and `open` on a click.
function makePointable(canvas, nodeAt, tipOf, open) {
  const tip = () => document.getElementById('tip');
  canvas.onmouseleave = () => { tip().hidden = true; };
  canvas.onmousemove = event => {
    const node = nodeAt(event.offsetX, event.offsetY);
    canvas.style.cursor = node ? 'pointer' : '';
    tip().hidden = !node;
    if (!node) return;
    const {offsetWidth, offsetHeight, style} = fill(tip(), tipOf(node));
    style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - offsetWidth - 24))}px`;
    style.top = `${Math.min(event.clientY + 14, innerHeight - offsetHeight - 8)}px`;
  };
  canvas.onclick = event => {
    const node = nodeAt(event.offsetX, event.offsetY);
    tip().hidden = true;
    if (node) open(node);
  };
}
