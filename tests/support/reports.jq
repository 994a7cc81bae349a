# Made-up reports of nodes, for the tests of the formats.

def result($check; $summary; $facts; $metrics):
  {$check, scope: "node", status: "pass", $summary, duration_ms: 0.5, $facts, $metrics, findings: []};

def found($finding):
  .findings += [{subject: "", remedies: []} + $finding] |
  if $finding.waived then . else .status = $finding.status end;

def report($host; $results):
  {schema: 1, kind: "node", version: "0.1.0", $host, time: "2026-12-25T10:52:03Z", duration_ms: 6.5,
   status: first(("fail", "error", "warn", "pass", "skip") | select(IN($results[].status))),
   results: $results};

def slow_port($rate):
  found({code: "slow-port", status: "fail", action: "drain", title: "the link is slower than expected",
         subject: "mlx5_0:1", observed: $rate, expected: "200 Gb/s",
         remedies: [{who: "admin", text: "Reseat or replace the cable.", command: "iblinkinfo | grep -i down"}]});

# Node 17 and 18 fail, 23 warns, 31 has an error, 40 an odd BIOS, 50 a waiver, and 77 is slow.
def node($n; $digits):
  report("cn" + ("00000\($n)" | .[-$digits:]); [
    (result("fabric.ports"; "mlx5_0:1 active"; {active_ports: 1}; {}) |
      if $n == 17 then slow_port("100 Gb/s") elif $n == 18 then slow_port("50 Gb/s") else . end),
    (result("fs.space"; "3 file systems"; {}; {"/tmp.free_bytes": (5e10 + $n * 7919 % 1000 * 1e6)}) |
      if $n == 23 then found({code: "full", status: "warn", title: "a file system is nearly full",
        subject: "/tmp", observed: "97% used", expected: "under 95%",
        remedies: [{who: "user", text: "Remove what is not needed."}]})
      elif $n == 31 then found({code: "timeout", status: "error", title: "the check did not finish",
        observed: "no answer in 2 s", expected: "an answer"})
      else . end),
    (result("memory.ecc"; "no errors"; {}; {}) |
      if $n == 50 then found({code: "corrected", status: "fail", action: "drain", title: "a DIMM is failing",
        observed: "900 errors", expected: "none", waived: "DIMM on order",
        remedies: [{who: "admin", text: "Replace the DIMM."}]}) else . end),
    result("node.inventory"; "R650"; {bios: (if $n == 40 then "2.17.1" else "2.19.0" end)}; {}),
    result("plugin.stream"; "triad"; {}; {triad_gbps: (if $n == 77 then 120 else 300 + $n * 7919 % 100 / 20 end)}),
    (result("gpu.health"; "no NVIDIA device"; {}; {}) | .status = "skip")]);

# A report with $text wherever a node, a plugin or a user can put some.
def hostile($host; $text):
  report($host; [
    result("plugin." + $text; $text; {($text): $text}; {($text): 1, ($text + "\u0001"): 2, ($text + "\\x01"): 3}) +
      {name: $text, notes: [$text]} |
    found({code: $text, status: "fail", action: "none", title: $text, subject: ("on " + $text),
           observed: $text, expected: $text, source: $text,
           remedies: [{who: "admin", text: $text, command: $text}]})]) | .version = $text;
