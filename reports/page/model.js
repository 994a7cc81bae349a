// A fleet's data, unpacked from the tables that html.cpp writes, and the search in it.

const findingTitle = ({title, code}) => title || code;
const findingPlace = ({check, name, subject}) =>
  dotted(labelOf(check, name), subject !== name && subject);

// Each entry of the list of problems has a `type`, a `status`, a `brief` and its `members`.
function unpackFleet(report, detail) {
  const entry = (type, item, status, brief, ...texts) =>
    ({...item, type, status, brief, text: [brief, ...texts].join(' ').toLowerCase(), members: []});
  const findings = report.problems.map((one, i) => ({
    ...entry('finding', one, one.status, `${one.check}: ${findingTitle(one)}`, one.code, one.name,
             one.subject, one.waived && 'waived'),
    cases: detail.cases[i].map(([observed, expected]) => ({observed, expected, members: []})),
  }));
  const outliers = report.outliers.map((one, i) => ({
    ...entry('outlier', one, 'warn', detail.outliers[i], one.check, one.instance, 'differs outlier'),
    metric: one.type === 'metric',
  }));
  const silences = report.unanswered.map(one => entry('silence', one, 'unanswered', one.reason));
  const rankOf = one => gravityOf(one.waived ? 'skip' : one.status);

  const nodes = detail.nodes.map((row, index) => {
    const [name, status, silence, kind, time, duration, problems, odd, checks] = row;
    const node = {
      index, name, duration, checks, status: silence === null ? status : 'unanswered',
      kind: report.kinds[kind], time: detail.shared[time], shown: true,
      troubles: problems.map(([i, variant]) => ({entry: findings[i], variant: findings[i].cases[variant]})),
    };
    for (const i of odd) node.troubles.push({entry: outliers[i]});
    if (silence !== null) node.troubles.push({entry: silences[silence]});
    node.troubles.sort((a, b) => rankOf(b.entry) - rankOf(a.entry));
    for (const {entry, variant} of node.troubles) {
      if (entry.members.at(-1) !== node) entry.members.push(node);
      variant?.members.push(node);
    }
    return node;
  });

  const metrics = detail.metrics.map(([check, instance, name, compared, values]) => ({
    check, instance, name, compared, values,
    outliers: outliers.filter(
      one => one.metric && one.check === check && (one.instance ?? '') === instance && one.name === name),
  }));
  for (const metric of metrics) for (const one of metric.outliers) one.series = metric;

  // In the shape of a node's own report.
  const resultsOf = node => node.checks.map(position => {
    const [[check, name, status], summary, facts] = detail.checks[position].map(i => detail.shared[i]);
    const own = metrics.filter(
      one => one.check === check && one.instance === name && one.values[node.index] !== null);
    return {check, name, status, summary, facts,
            metrics: Object.fromEntries(own.map(one => [one.name, one.values[node.index]]))};
  });

  const entries = [...findings, ...outliers, ...silences].sort((a, b) => rankOf(b) - rankOf(a));
  return {nodes, entries, metrics, resultsOf};
}

// A test for names from a node set or a glob, such as "cn[001-016,20],gpu*"; else for a part.
function nameTest(word) {
  if (!/[[*,]/.test(word)) return name => name.includes(word);
  const terms = (word.match(/(?:\[[^\]]*\]?|[^,[])+/g) ?? []).map(term => {
    const brackets = [];
    const source = term.replace(/\[([^\]]*)\]?|\*+|\W/g, (piece, ranges) => {
      if (ranges === undefined) return piece[0] === '*' ? '.*' : `\\${piece}`;
      brackets.push(ranges.split(',').map(range => range.split(/[-/]/)));
      return '(\\d+)';
    });
    return {pattern: new RegExp(`^${source}$`), brackets};
  });
  const within = digits => ([first, last = first, step = 1]) =>
    +digits >= +first && +digits <= +last && (digits - first) % step === 0 &&
    String(+digits).padStart(first.length, '0') === digits;
  return name => terms.some(({pattern, brackets}) => {
    const found = pattern.exec(name);
    return found && brackets.every((ranges, i) => ranges.some(within(found[i + 1])));
  });
}

// Sets `shown` on each node and entry. Every word must fit the node's name or one of its problems.
function applyFilter({nodes, entries}, {words, allows}) {
  const tests = words.map(nameTest);
  for (const entry of entries) entry.shown = false;
  for (const node of nodes) {
    const name = node.name.toLowerCase();
    const sought = words.filter((_, i) => !tests[i](name));
    node.shown = allows(node.status) && sought.length === 0;
    if (!allows(node.status)) continue;
    for (const {entry, variant} of node.troubles) {
      const has = word => entry.text.includes(word) || variant?.observed.toLowerCase().includes(word);
      if (sought.every(has)) node.shown = entry.shown = true;
    }
  }
}
