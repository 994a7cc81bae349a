// Problems and checks, as a node's own page and a fleet's page both show them.

const problemBlock = (mark, title, place, rows) =>
  el('article.problem.stack',
     el('div.row', mark, el('div', el('h3', title), place && el('p.dim.mono', place))), fields(rows));

const commandBox = command => el('div.command', el('code', command), copyButton(command));

// `lead` are the first rows. `wordedFor` names a node, if the advice may not fit others as it is.
function findingBlock(finding, lead, wordedFor) {
  const remedyRow = ({who, text, command, verified}) => [
    who === 'user' ? 'You' : 'Admin',
    [text, verified && ' (Tried here; it works.)', command && commandBox(command)],
  ];
  const advice = finding.waived ? [['Reason', finding.waived]] : [
    ['Expected', finding.expected !== 'an answer' && finding.expected],
    ...finding.remedies.map(remedyRow),
    ['Note', wordedFor && `The advice is worded for ${wordedFor}.`],
  ];
  const source = ['Source', finding.source && el('span.dim.mono', finding.source)];
  const title = findingTitle(finding);
  return problemBlock(finding.waived ? badge('skip', 'Waived') : badge(finding.status),
                      title.charAt(0).toUpperCase() + title.slice(1), findingPlace(finding),
                      [...lead, ...advice, source]);
}

function checkLine(result) {
  const rowsOf = values => Object.entries(values).map(
    ([name, value]) => [name, el('span.mono', valueText(name, value, 6))]);
  const {repair} = result;
  const rows = [
    ...rowsOf(result.facts), ...rowsOf(result.metrics), ...(result.notes ?? []).map(note => ['note', note]),
    ['repair', repair && `${repair.command}: it ${repair.outcome}, and the check ${
      repair.cured ? 'no longer fails' : 'still fails'}`],
    ['manual', /^(?!setup\.)\w[\w.-]*$/.test(result.check) && el('code', `cluster-check explain ${result.check}`)],
  ];
  return el('details',
            el('summary.line', badge(result.status), el('b.mono', labelOf(result.check, result.name)),
               el('span', result.summary)),
            fields(rows, 'dl.wide'));
}

const worstFirst = items => [...items].sort((a, b) => gravityOf(b.status) - gravityOf(a.status));

function preflightCard(outlook) {
  if (!outlook) return null;
  const lines = texts => texts.length > 0 && texts.map(text => el('p', text));
  const analysis = ({kind, works, why}) => el(
    'p', works === null ? badge('error', 'Unknown') : works ? badge('pass', 'Works') : badge('warn', 'No'),
    ' ', el('b', kind), why && `: ${why}`);
  return card('job', 'The job', null, fields([
    ['Command', outlook.command.length > 0 && el('code', outlook.command.join(' '))],
    ['Looked at', outlook.machine],
    ['Understood', lines(outlook.understood)],
    ['Assumed', lines(outlook.assumed)],
    ['Not understood', lines(outlook.not_understood)],
    ['Budgets', lines(outlook.budgets)],
    ['Not tried', outlook.not_tried.join(', ')],
    ['Ask elsewhere', outlook.ask_elsewhere && commandBox(outlook.ask_elsewhere)],
    ['Analyses', outlook.analyses.length > 0 && el('div.cases', outlook.analyses.map(analysis))],
  ], 'dl.wide'));
}

function nodePage(report) {
  const results = worstFirst(report.results);
  const findings = results.flatMap(result => result.findings.map(
    one => ({...one, check: result.check, name: result.name, result})));
  const open = worstFirst(findings.filter(one => !one.waived));
  const ordered = [...open, ...findings.filter(one => one.waived)];
  const textOf = result => [
    result.check, result.name, result.summary, Object.entries(result.facts),
    result.findings.map(one => [one.code, one.title, one.subject, one.observed]),
  ].join(' ').toLowerCase();
  const [problems, checks] = [el('div.stack'), el('div.stack.list.checks')];
  const bar = filterBar(results, ['fail', 'error', 'warn', 'pass', 'skip'], 'Filter checks', filter => {
    const shown = results.filter(
      one => filter.allows(one.status) && filter.words.every(word => textOf(one).includes(word)));
    showSome(problems, ordered.filter(one => shown.includes(one.result)),
             one => findingBlock(one, [['Found', one.observed]]), 30, 'No problem fits the filter.');
    showSome(checks, shown, checkLine, 200, 'No check fits the filter.');
    return shown.length;
  });
  const verdict = open.length ? `has ${plural(open.length, 'problem')}`
                : report.status === 'skip' ? 'has nothing that these checks apply to' : 'is healthy';
  const left = [findings.length > 0 && card('problems', 'Problems', null, problems),
                preflightCard(report.preflight)];
  const right = card('checks', 'Checks', null, checks);
  document.body.append(el(
    'main',
    pageHeader(report, report.status, `${clipped(report.host, 120)} ${verdict}`,
               `${plural(results.length, 'check')} in ${valueText('', report.duration_ms, 3)} ms`),
    bar.parts, left.some(Boolean) ? el('div.columns', el('div.stack', left), right) : right));
  bar.update();
}
