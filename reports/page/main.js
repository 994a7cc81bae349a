// Builds the page. Until that has worked, the report stands there as plain text.

const dataOf = id => JSON.parse(document.getElementById(id).textContent);
const report = dataOf('report-data');
const page = report.kind === 'fleet' ? new FleetPage(report, dataOf('detail-data')) : nodePage(report);
document.getElementById('plain').remove();
