// The map: a symbol for each node, in the order of their names. It is one canvas, because an
// element for each of 100,000 nodes would be slow.

function nodeMap(nodes, tipOf, open) {
  const canvas = el('canvas', {
    id: 'map-canvas', tabindex: 0, role: 'application',
    'aria-label': 'Map of the nodes. Arrow keys move, and Enter opens a node.',
  });
  const spoken = el('span.dim', {'aria-live': 'polite'}, 'Click a node for its detail');
  const named = nodes.length <= 96;  // Then each has room for its name.
  const longest = Math.min(24, nodes.reduce((most, node) => Math.max(most, node.name.length), 0));
  const labelWidth = longest * 7 + 12;
  const troubled = worstFirst(nodes.filter(node => isTrouble(node.status))).reverse();
  // However small the cells, a trouble's shape must be plain to see; unless it is so common that
  // the symbols would cover each other.
  const least = 13;
  const rare = Object.keys(STATUSES).filter(
    status => troubled.filter(node => node.status === status).length <= nodes.length / 20);
  const enlarged = troubled.filter(node => rare.includes(node.status));
  let [left, columns, width, height] = [0, 1, 1, 1];
  let [cursor, chosen] = [null, null];

  // The largest cells that leave the problems in view. Rows are as long as racks tend to be.
  function layOut() {
    left = named ? 0 : labelWidth;
    const room = Math.max(60, canvas.clientWidth - left - 4);
    if (named) {
      columns = Math.max(1, Math.floor(room / (labelWidth + 34)));
      [width, height] = [room / columns, 32];
      return;
    }
    for (height = 28; ; --height) {
      const fit = Math.max(1, Math.floor(room / height));
      columns = fit - (fit > 16 ? fit % (fit > 32 ? 16 : 8) : 0);
      width = height >= 12 ? room / columns : height;
      if (Math.ceil(nodes.length / columns) * height <= (height > 12 ? 260 : 520) || height <= 3) return;
    }
  }

  const centreOf = ({index}) =>
    [left + (index % columns + 0.5) * width, 4 + (Math.floor(index / columns) + 0.5) * height];

  function nodeAt(x, y) {
    const distanceTo = node => Math.hypot(centreOf(node)[0] - x, centreOf(node)[1] - y);
    const under = enlarged.filter(node => node.shown && distanceTo(node) < least / 2);
    if (under.length > 0) return under.sort((a, b) => distanceTo(a) - distanceTo(b))[0];
    const column = Math.floor((x - left) / width);
    if (column < 0 || column >= columns) return null;
    return nodes[Math.floor((y - 4) / height) * columns + column];
  }

  function draw() {
    layOut();
    const rows = Math.ceil(nodes.length / columns);
    const pen = penFor(canvas, rows * height + 8);
    const stamp = stamper(pen);
    const colors = Object.fromEntries(['pass', 'skip', 'text'].map(name => [name, colorOf(name)]));
    pen.fillStyle = colorOf('dim');
    for (let row = 0; !named && row < rows; row += Math.ceil(16 / height)) {
      const first = nodes[row * columns];
      pen.fillText(clipped(first.name, longest), 0, Math.max(6, centreOf(first)[1]));
    }
    if (named) pen.font = `12px ${colorOf('mono')}`;
    const drawNode = node => {
      const [x, y] = centreOf(node);
      pen.globalAlpha = node.shown ? 1 : 0.15;
      if (named) {
        stamp(node.status, x - width / 2 + 16, y, 18);
        pen.fillStyle = colors.text;
        pen.fillText(clipped(node.name, longest), x - width / 2 + 31, y + 1);
      } else if (isTrouble(node.status)) {
        stamp(node.status, x, y, Math.max(height * 0.92, rare.includes(node.status) ? least : 0));
      } else if (height >= 12) {
        stamp(node.status, x, y, height);
      } else {
        pen.fillStyle = colors[node.status];
        pen.fillRect(x - width / 2, y - width / 2, width - 1, node.status === 'skip' ? 2 : width - 1);
      }
    };
    for (const node of nodes) if (!isTrouble(node.status)) drawNode(node);
    troubled.forEach(drawNode);
    Object.assign(pen, {globalAlpha: 1, strokeStyle: colorOf('accent'), lineWidth: 2});
    for (const node of [chosen, cursor].filter(Boolean)) {
      const [[x, y], w, h] = [centreOf(node), Math.max(named ? width : height, 14), Math.max(height, 14)];
      pen.strokeRect(Math.max(1, x - w / 2), y - h / 2, w, h);
    }
  }

  makePointable(canvas, nodeAt, tipOf, open);
  canvas.onkeydown = event => {
    const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns}[event.key];
    if (step) {
      cursor = cursor ? nodes[cursor.index + step] ?? cursor : chosen ?? nodes[0];
      spoken.textContent = `${cursor.name}: ${STATUSES[cursor.status].word}`;
      draw();
    } else if (event.key === 'Enter' && cursor) {
      open(cursor);
    } else {
      return;
    }
    event.preventDefault();
  };
  const choose = node => {
    [chosen, cursor] = [node, node ? null : cursor];
    draw();
  };
  return {element: card('map', 'Map', spoken, canvas), draw, choose, centreOf};
}
