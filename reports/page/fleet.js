// A fleet's page: the map, the problems, the plot, the list of nodes, and one node's detail.

class FleetPage {
  constructor(report, detail) {
    this.report = report;
    this.fleet = unpackFleet(report, detail);
    const {nodes, metrics} = this.fleet;
    const open = node => this.open(node);
    this.map = nodeMap(nodes, node => this.tipOf(node), open);
    this.plot = metrics.length > 0 ? metricPlot(this.fleet, open) : null;
    this.problems = el('div.stack');
    this.list = el('div.stack.list');
    this.drawer = el('aside.stack', {id: 'drawer', hidden: '', tabindex: -1, 'aria-label': 'Detail of a node'});
    const bar = filterBar(nodes, ['fail', 'unanswered', 'error', 'warn', 'pass'],
                          'Filter by node, node set, check or message', filter => this.refresh(filter));
    const right = [this.plot?.element, card('nodes', 'Nodes', el('span.dim', 'Worst first'), this.list),
                   preflightCard(report.preflight), this.kindsCard()];
    document.body.append(
      el('main', this.header(), this.inputCard(),
         nodes.length > 0 && [
           bar.parts, this.map.element,
           el('div.columns', card('problems', 'Problems', null, this.problems), el('div.stack', right))]),
      this.drawer, el('div.card.stack', {id: 'tip', hidden: ''}));
    if (nodes.length === 0) return;
    bar.update();

    addEventListener('resize', () => this.draw());
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.draw();
    addEventListener('keydown', event => event.key === 'Escape' && this.close());
    const follow = () => {
      const name = new URLSearchParams(location.hash.slice(1)).get('node');
      const node = nodes.find(one => one.name === name);
      if (node) this.open(node);
    };
    addEventListener('hashchange', follow);
    follow();
  }

  header() {
    const {report, fleet: {nodes}} = this;
    const count = nodes.filter(node => isTrouble(node.status)).length;
    const all = plural(nodes.length, 'node');
    const verdict = count > 0 ? `${countText(count)} of ${all} ${count === 1 ? 'needs' : 'need'} attention`
                  : nodes.length === 0 ? 'No node reported'
                  : report.bad_line_count > 0 ? 'Some of the input could not be read'
                  : report.status === 'skip' ? 'No check applies to these nodes'
                  : nodes.length === 1 ? 'The node is healthy' : `All ${all} are healthy`;
    return pageHeader(report, report.status, verdict, clipped(report.nodes, 120),
                      `${countText(report.answered)} answered`, ...report.notes);
  }

  inputCard() {
    const {bad_lines: lines, bad_line_count: count} = this.report;
    const line = ({file, line, reason}) => el('p', el('code', line ? `${file}:${line}` : file), ` ${reason}`);
    return count > 0 && card('input', [badge('error'), ` ${plural(count, 'part')} of the input could not be read`],
                             null, showSome(el('div'), lines, line, 5));
  }

  kindsCard() {
    const traits = facts => Object.entries(facts).map(([name, value]) => [name, valueText(name, value)]);
    const block = kind => el('div.problem.stack', this.nodeSet(kind), fields(traits(kind.facts), 'dl.wide'));
    const {kinds} = this.report;
    return kinds.length > 1 && card('kinds', 'Kinds of node', el('span.dim', 'A node is compared with its kind'),
                                    showSome(el('div.stack'), kinds, block, 6));
  }

  refresh(filter) {
    applyFilter(this.fleet, filter);
    const {nodes, entries} = this.fleet;
    const shown = worstFirst(nodes.filter(node => node.shown));
    showSome(this.problems, entries.filter(entry => entry.shown), entry => this.entryBlock(entry), 20,
             entries.length ? 'No problem fits the filter.' : 'No node has a problem.');
    showSome(this.list, shown, node => this.nodeLine(node), 12, 'No node fits the filter.');
    this.draw();
    return shown.length;
  }

  draw() {
    this.map.draw();
    this.plot?.draw();
  }

  briefsOf(node, most) {
    const briefs = [...new Set(node.troubles.filter(({entry}) => !entry.waived).map(({entry}) => entry.brief))];
    const more = briefs.length - most;
    return [...briefs.slice(0, most).map(brief => clipped(brief, 120)), ...(more > 0 ? [`and ${more} more`] : [])];
  }

  tipOf(node) {
    return [el('div.row', el('b', clipped(node.name, 80)), badge(node.status)),
            this.briefsOf(node, 4).map(brief => el('p', brief))];
  }

  nodeLine(node) {
    return el('button.line', {onclick: () => this.open(node)}, badge(node.status),
              el('b.mono', clipped(node.name, 80)), el('span.dim', this.briefsOf(node, 1).join(', ')));
  }

  // A few nodes are links. More are shown folded, ready to be copied into a command.
  nodeSet({nodes: folded, count, members}) {
    if (members?.length <= 6) return this.links(members, 6);
    const breakable = clipped(folded, 100).replace(/,[^,]*…$/, ',…').split(/(?<=,)/).map(piece => [piece, el('wbr')]);
    return el('p', el('span.mono', breakable), el('span.dim', ` (${plural(count, 'node')}) `), copyButton(folded));
  }

  links(members, most) {
    const link = node => el('button.link.mono', {onclick: () => this.open(node)}, clipped(node.name, 80));
    return el('span.links', members.slice(0, most).map(link),
              members.length > most && el('span.dim', `and ${countText(members.length - most)} more`));
  }

  // For the whole fleet; or, in a node's detail, with that node's `variant`.
  entryBlock(entry, node, variant) {
    const where = node ? ['Also on', entry.count > 1 && plural(entry.count - 1, 'other node')]
                       : [entry.count === 1 ? 'Node' : 'Nodes', this.nodeSet(entry)];
    if (entry.type === 'silence') {
      const who = node || entry.count === 1 ? 'The node' : plural(entry.count, 'node');
      return problemBlock(badge('unanswered'), `${who} could not be checked`, '', [where, ['Reason', entry.reason]]);
    }
    if (entry.type === 'outlier') {
      const plotIt = () => {
        this.close();
        this.plot.show(entry.series);
      };
      const link = entry.series && [' ', el('button.link.plot-it', {onclick: plotIt}, 'Plot it')];
      const own = node && entry.series && entry.count > 1 && valueText(entry.name, entry.series.values[node.index]);
      return problemBlock(badge('warn', 'Differs'), `An unusual ${entry.metric ? 'measurement' : 'value'}`,
                          dotted(labelOf(entry.check, entry.instance), entry.name),
                          [where, ['Found', [entry.brief, link]], ['This node', own]]);
    }
    const {cases} = entry;
    if (variant || cases.length === 1) {
      const {observed, expected} = variant ?? cases[0];
      return findingBlock({...entry, expected}, [where, ['Found', observed]],
                          variant && variant !== cases[0] && entry.example);
    }
    const line = ({members, observed, expected}) => el(
      'p', observed, expected !== entry.expected && ` (expected ${expected})`, el('span.dim', ' on '),
      this.links(members, 3));
    const shown = cases.filter(one => one.members.some(member => member.shown));
    return findingBlock(entry, [where, ['Found', showSome(el('div.cases'), shown, line, 3)]], entry.example);
  }

  open(node) {
    const results = worstFirst(this.fleet.resultsOf(node));
    const block = ({entry, variant}) => this.entryBlock(entry, node, variant);
    const peers = this.report.kinds.length > 1 && node.kind && `one of ${plural(node.kind.count, 'node')} of its kind`;
    fill(this.drawer,
         el('header.stack',
            el('div.row.spread', el('h1.row', badge(node.status), node.name),
               el('button.button', {id: 'close', onclick: () => this.close()}, 'Close')),
            results.length > 0 && el('p.dim', dotted(
              timeText(node.time), `${plural(results.length, 'check')} in ${valueText('', node.duration, 3)} ms`, peers))),
         node.troubles.length > 0 &&
           card('node-problems', 'Problems', null, showSome(el('div.stack'), node.troubles, block, 20)),
         results.length > 0 &&
           card('checks', 'Checks', null, showSome(el('div.stack.list.checks'), results, checkLine, 200)));
    if (!this.drawer.contains(document.activeElement)) this.opener = document.activeElement;
    this.drawer.hidden = false;
    this.drawer.scrollTop = 0;
    this.drawer.focus();
    this.map.choose(node);
    history.replaceState(null, '', `#${new URLSearchParams({node: node.name})}`);
  }

  close() {
    if (this.drawer.hidden) return;
    this.drawer.hidden = true;
    this.opener?.focus({preventScroll: true});
    this.map.choose(null);
    history.replaceState(null, '', '#');
  }
}
