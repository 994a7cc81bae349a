# shellcheck shell=bash disable=SC2154
# The formats for other programs, judged by xmllint, promtool and a JSON Schema validator.
# shellcheck source=tests/support/reports.sh
source "$project/tests/support/reports.sh"

expect_xpath() { expect_equal "$(xmllint --xpath "$1" "$work/out")" "$2"; }
expect_line() { grep -qxF -- "$1" "$work/out" || fail "no line: $1"; }
render_node() { made_up "node($1; 3)" >node.json && run cluster-check report node.json "${@:2}"; }

# Well formed, with totals that agree with the tests.
expect_junit() {
    xmllint --noout "$work/out"
    expect_xpath 'concat(//testsuite/@tests, " ", //testsuite/@failures, " ", //testsuite/@errors,
        " ", //testsuite/@skipped)' "$1"
    expect_xpath 'concat(count(//testcase), " ", count(//failure), " ", count(//error), " ",
        count(//skipped))' "$1"
}

test_junit() {
    need_programs xmllint
    render_node 17 --format junit
    expect_status 1
    expect_junit '6 1 0 1'
    expect_xpath 'concat(//failure/../@classname, " ", //failure/../@name, " ", //failure/@type)' \
        'cn017 fabric.ports slow-port'
    expect_xpath 'contains(//failure, "iblinkinfo | grep")' true
    render_node 23 --format junit
    expect_junit '6 0 0 1'
    expect_xpath 'contains(//testcase[@name="fs.space"]/system-out, "97% used")' true
    render_node 23 --format junit --strict
    expect_junit '6 1 0 1'
    render_node 50 --format junit --strict
    expect_junit '6 0 0 1'

    save_fleet
    run "${fleet[@]}" --format junit
    expect_junit '130 2 3 0'
    expect_xpath 'contains(//testcase[@name="cn018"]/failure, "50 Gb/s")' true
    expect_xpath 'contains(//testcase[@name="cn040"]/system-out, "bios 2.17.1")' true
    expect_xpath 'string(//testcase[@name="cn130"]/error/@type)' no-answer
    run cluster-check report /dev/null -w cn1 --format junit
    expect_junit '2 0 2 0'

    save_hostile
    run cluster-check report one.json --format junit
    expect_junit '1 1 0 0'
    expect_xpath 'string(//testsuite/@name)' \
        "$hostile_start"'\x0a# x\x0d\x1b[2J\x00\xe2\x80\xae\xef\xbf\xbf<!--'
    run cluster-check report many.json --format junit
    expect_junit '4 1 1 0'
}

# expect_nagios STATUS START: one bar in all, with well-formed data after it, within 4 KiB.
expect_nagios() {
    expect_status "$1"
    local first item='[A-Za-z0-9_./:-]+=-?[0-9.]+(s|ms|us|B|%)?(;[0-9]*)*'
    first=$(head -1 "$work/out")
    [[ $first == "$2"* && $first =~ ^[^|]{1,220}\|(\ $item)+$ ]] || fail "first line: $first"
    expect_equal "$(tr -cd '|\033\000\r' <"$work/out")" '|'
    (($(wc -c <"$work/out") <= 4096)) || fail "too long"
}

test_nagios() {
    render_node 1 --format nagios
    expect_nagios 0 'OK: 5 checks passed, 1 skipped'
    expect_out ' fs.space./tmp.free_bytes=50919000000B'
    render_node 50 --format nagios
    expect_nagios 0 OK
    render_node 23 --format nagios
    expect_nagios 1 'WARNING: fs.space /tmp: a file system is nearly full'
    render_node 17 --format nagios
    expect_nagios 2 'CRITICAL: fabric.ports mlx5_0:1'
    expect_out 'found 100 Gb/s; expected 200 Gb/s. Reseat'
    render_node 31 --format nagios
    expect_nagios 3 UNKNOWN
    run cluster-check --format nagios
    expect_nagios "$status" ''

    save_fleet
    run "${fleet[@]}" --format nagios
    expect_nagios 2 'CRITICAL: 125 of 130 nodes healthy; 8 need attention: cn[017-018,023,031,040,077,129-130]'
    expect_out 'fail=2;;;0 error=1;;;0 warn=3;;;0 pass=122;;;0 skip=0;;;0 unanswered=2;;;0'
    render_node 1 --format nagios -w 'cn[001-002]'
    expect_nagios 3 'UNKNOWN: 1 of 2 nodes healthy'

    # shellcheck disable=SC2016
    made_up 'report("cn1"; [range(500) as $i | result("plugin.p\($i)"; ""; {}; {big: 1e20, small: 1e-7}) |
        slow_port("1 Gb/s")])' >long.json
    run cluster-check report long.json --format nagios
    expect_nagios 2 CRITICAL
    tail -1 "$work/out" | grep -qx 'and 4[0-9][0-9] more'

    save_hostile
    for file in one.json many.json; do
        run cluster-check report "$file" --format nagios
        expect_nagios 2 CRITICAL
        expect_out '\x3cimg src=x'
    done
}

test_nagios_is_told_unknown_when_nothing_was_checked() {
    echo 'no toml' >bad.toml
    local arguments
    for arguments in '--nonsense --format nagios' '--format=Nagios no.such' \
        '--format nagios --config bad.toml' 'report --format nagios'; do
        # shellcheck disable=SC2086
        run cluster-check $arguments
        expect_status 3
        expect_equal "$(cut -c1-9 "$work/out")" 'UNKNOWN: '
    done
    run cluster-check --format nagios --version
    expect_status 3
    run cluster-check --format nagios --format json --nonsense
    expect_status 2
}

# promtool does not mind a series that comes twice, but node_exporter does.
expect_metrics() {
    promtool check metrics <"$work/out" >"$work/err" 2>&1 || fail "promtool refuses it"
    expect_equal "$(sed 's/ [^ ]*$//' "$work/out" | sort | uniq -d)" ''
    local name
    while read -r name; do
        grep -qF "\`$name\`" "$project/docs/formats.md" || fail "the manual lacks $name"
    done < <(sed -n 's/^# TYPE \([a-z_]*\) .*/\1/p' "$work/out")
}

test_prometheus() {
    need_programs promtool
    run cluster-check --format prometheus
    expect_metrics
    expect_out 'cluster_check_measurement{'
    render_node 17 --format prometheus
    expect_status 1
    expect_metrics
    expect_line 'cluster_check_status{host="cn017"} 3'
    expect_line 'cluster_check_run_timestamp_seconds{host="cn017"} 1798195923'
    expect_line 'cluster_check_run_duration_seconds{host="cn017"} 0.0065'
    expect_line 'cluster_check_result_status{host="cn017",check="gpu.health"} -1'
    expect_line 'cluster_check_findings{host="cn017",check="fabric.ports",code="slow-port",status="fail"} 1'
    expect_line 'cluster_check_measurement{host="cn017",check="fs.space",metric="/tmp.free_bytes"} 50623000000'

    save_fleet
    run "${fleet[@]}" --format prometheus
    expect_metrics
    expect_line 'cluster_check_fleet_nodes{status="unanswered"} 2'
    expect_line 'cluster_check_fleet_node_status{host="cn130"} 2'
    expect_line 'cluster_check_fleet_node_answered{host="cn130"} 0'
    expect_line 'cluster_check_fleet_node_status{host="cn050"} 0'
    expect_line 'cluster_check_fleet_findings{host="cn050",check="memory.ecc",code="corrected",status="waived"} 1'
    expect_line 'cluster_check_fleet_outlier{host="cn040",check="node.inventory",fact="bios"} 1'
    expect_equal "$(grep -c '^cluster_check_fleet_node_status' "$work/out")" 130

    save_hostile
    for file in one.json many.json; do
        run cluster-check report "$file" --format prometheus
        expect_metrics
        expect_out '| a=1 \\\"} 9\\x0a# x'
    done
}

# validate KIND FILE...
validate() {
    local file instances=()
    for file in "${@:2}"; do instances+=(--instance "$file"); done
    run /usr/bin/jsonschema --base-uri "file://$project/schema/" "${instances[@]}" \
        "$project/schema/$1.schema.json"
}

test_reports_fit_their_schemas() {
    need_programs /usr/bin/jsonschema
    printf '%s\n' '[[check]]' 'id = "file.test"' "path = \"$work/mended\"" \
        "repair = [\"touch\", \"$work/mended\"]" '[[check]]' 'id = "file.test"' \
        "path = \"$work/absent\"" '[[waiver]]' 'check = "file.test"' "subject = \"$work/absent\"" \
        'reason = "known"' >site.toml
    check --config site.toml --repair
    expect_json 'any(.results[]; .repair) and any(.results[].findings[]; .waived)'
    cp out node-live.json
    check preflight --profiler perf-record --ranks 100000
    expect_json '.preflight.analyses != []'
    cp out node-preflight.json
    local file
    for file in "$shared"/trees/{h100-ib-roce,fixture-procfs}.tar.gz; do
        [[ -f $file ]] || continue
        tree "$(basename "$file" .tar.gz)"
        check --sysroot "$tree" --host "${tree##*/}"
        cp out "node-${tree##*/}.json"
    done
    validate node node-*.json
    expect_status 0

    save_fleet
    save_hostile
    run "${fleet[@]}" many.json node-*.json --format json
    expect_json 'all(.problems, .outliers, .unanswered, .kinds, .bad_lines; length > 0)'
    cp out fleet-full.json
    run cluster-check report /dev/null -w cn1 --format json
    cp out fleet-empty.json
    validate fleet fleet-*.json
    expect_status 0

    made_up 'node(1; 3), (node(17; 3) | .host = "cn002"), (node(40; 3) | .host = "cn003"),
        (node(77; 3) | .host = "cn004"), (node(5; 3) | .host = "cn017"), node(200; 3)' >later.json
    run cluster-check diff fleet.json later.json --format json
    expect_json '["problem", "missing", "fact", "metric", "cured", "added"] - [.changes[].type] == []'
    cp out diff.json
    validate diff diff.json
    expect_status 0

    # The schemas allow new keys, so they would not notice one that was left out of them.
    # shellcheck disable=SC2016
    expect_equal "$(jq -nc --slurpfile schemas <(cat "$project"/schema/*.json) '
        [inputs | del(.. | objects | (.facts, .metrics, .job, .value, .usual)) | .. | objects | keys[]] -
        [$schemas | .. | objects | .properties | objects | keys[]] | unique' {node,fleet}-*.json diff.json)" '[]'

    local damage
    for damage in '.results[0].status = "fine"' 'del(.host)' '.results[0].metrics.x = "1"'; do
        jq "$damage" node-live.json >damaged.json
        validate node damaged.json
        expect_status 1
    done
    jq 'del(.problems[0].remedies)' fleet-full.json >damaged.json
    validate fleet damaged.json
    expect_err "'remedies' is a required property"
}
