# shellcheck shell=bash disable=SC2154,SC2016
# report and diff, over what the real program saved.

# Saves this machine's report as one.json, and as those of cn1 to cn4 in all.json.
save_reports() {
    cluster-check --format json --state-dir state --host cn1 memory.ecc node.inventory cpu.topology >one.json
    jq -c '.host = "cn\(range(1; 5))"' one.json >all.json
}

# edited HOST FILTER: all.json, with one node's report changed.
edited() { jq -c --arg host "$1" "if .host == \$host then $2 else . end" all.json; }

old_kernel='(.results[] | select(.check == "node.inventory")).facts.kernel = "2.6"'
broken='.status = "fail" | .results += [{check: "a.b", status: "fail", findings: [{code: "c", observed: "smoke"}]}]'

merged() { run cluster-check report --format json "$@"; }

test_one_report_is_shown_as_it_was() {
    save_reports
    merged - <one.json
    expect_equal "$(<out)" "$(<one.json)"
    edited cn1 "$broken" | sed -n 1p >broken.json
    run cluster-check report broken.json
    expect_status 1
    expect_out smoke
}

test_expected_and_excluded_nodes() {
    save_reports
    edited cn2 '.host += ".example.org"' >domain.json
    merged domain.json -w 'cn[1-6]' -x 'cn[1,6]'
    expect_status 3
    expect_json '.healthy == "cn[2-4]" and .asked == 4 and .unanswered[0].nodes == "cn5"'
    run cluster-check report all.json -w 'cn[1-6]' --print unanswered
    expect_equal "$(<out)" 'cn[5-6]'
}

test_a_saved_silence_counts_until_a_later_report() {
    save_reports
    local silent='.status = "error" | .results = [] | .unanswered = "timed out"' files
    edited cn2 "$silent"' | .time = "2999-01-01T00:00:00Z"' | sed -n 2p >later.json
    edited cn2 "$silent"' | .time = "2001-01-01T00:00:00Z"' | sed -n 2p >earlier.json
    for files in 'all.json later.json' 'later.json earlier.json all.json' later.json; do
        # shellcheck disable=SC2086
        merged $files
        expect_status 3
        expect_json '[.unanswered[] | .nodes, .reason] == ["cn2", "timed out"] and .answered == .asked - 1'
    done
    merged earlier.json all.json earlier.json
    expect_json '.healthy == "cn[1-4]"'

    # Each file has one report, but not of the same node.
    run cluster-check diff <(edited cn2 "$silent" | sed 2q) <(edited cn1 "$silent" | sed 2q)
    expect_status 3
    expect_out 'MISSING    cn1'
}

test_an_old_report_is_noted() {
    save_reports
    jq -c '.time = "2026-03-01T06:00:00Z"' all.json >dated.json && mv dated.json all.json
    merged <(edited cn2 '.time = "2026-02-28T06:00:00Z"')
    expect_json '.notes == []'
    merged <(edited cn2 '.time = "2026-02-28T05:59:59Z"')
    expect_json '.notes == ["what cn2 reported is dated more than a day before the rest"]'
}

test_options_of_a_run_are_refused() {
    save_reports
    run cluster-check report all.json --skip memory
    expect_status 2
    expect_err '--skip is for running checks'
    run cluster-check diff all.json all.json --config site.toml
    expect_status 2
}

test_help_keeps_a_usage_apart_from_its_words() {
    run cluster-check --help
    expect_out 'cluster-check fleet -w NODESET [CHECK...]'
    ! grep '\][A-Z]' out || fail "they run together"
}

test_an_outlier_is_a_warning() {
    save_reports
    edited cn3 "$old_kernel" >odd.json
    run cluster-check report odd.json
    expect_status 0
    expect_out "DIFFERS    cn3  kernel 2.6; 3 nodes have $(uname -r)"
    run cluster-check report odd.json --strict
    expect_status 1
}

test_files_as_people_keep_them() {
    local file
    save_reports
    jq . all.json >pretty.json
    jq -S --tab . all.json >sorted.json
    jq -s . all.json >array.json
    jq -sc . all.json >line.json
    tr -d '\n' <all.json >joined.json
    { printf '\xef\xbb\xbf# Monday\n\n' && cat pretty.json; } | sed 's/$/\r/' >windows.json
    iconv -t UTF-16 all.json >wide.json
    jq -r '"\(.host): \(.host = "localhost" | tojson)"' all.json >pdsh.json
    sed 's/^/ 0: /' all.json >srun.json
    merged all.json
    expect_json '.healthy == "cn[1-4]"'
    mv out wanted
    for file in pretty sorted array line joined windows wide pdsh srun; do
        merged $file.json
        cmp out wanted || fail "$file.json reads differently"
    done
}

test_bad_lines_are_named_and_the_rest_is_reported() {
    save_reports
    {
        echo 'Welcome!'
        sed -n 1p all.json
        echo '{"schema": 2}'
        head -c 99 one.json && sed -n 2p all.json
        jq . one.json | sed -n 1,4p
        sed -n 3p all.json
        head -c $((16 << 20 | 1)) /dev/zero | tr '\0' x && echo
        sed -n 4p all.json
    } >damaged.json
    merged damaged.json absent.json
    expect_status 3
    expect_json '.healthy == "cn[1-4]" and [.bad_lines[].line] == [1, 3, 4, 5, 10, 0]'
    run cluster-check report damaged.json
    expect_out 'damaged.json:1: no report: Welcome!'
    expect_out 'damaged.json:5: the report is cut short'
    expect_out 'damaged.json:10: longer than the limit of 16 MiB'
    run cluster-check report - < <(jq . one.json | sed -e 2G -e '6s/:/=/')
    expect_err 'stdin:7: not valid JSON'
}

test_input_without_a_report_is_bad_usage() {
    save_reports
    : >empty
    gzip -k all.json
    cluster-check report all.json --format json >summary.json
    for case in 'absent:No such file' 'empty:empty' '.:Is a directory' 'all.json.gz:zcat' \
        'summary.json:fleet --save' '/dev/zero:16 MiB'; do
        run cluster-check report "${case%%:*}"
        expect_status 2
        expect_err "${case#*:}"
    done
}

test_a_host_name_cannot_widen_a_printed_set() {
    save_reports
    jq -c '.host = ("cn7", "cn[1-999]", "ALL", "-x", "a b") | '"$broken" one.json >hostile.json
    run cluster-check report hostile.json --print failed
    expect_status 1
    expect_equal "$(<out)" cn7
    expect_err "left out 'ALL'"
}

test_diff() {
    save_reports
    run cluster-check diff all.json <(jq . all.json) --strict
    expect_status 0
    expect_out 'nothing changed'

    edited cn3 "$old_kernel" >odd.json
    run cluster-check diff odd.json all.json
    expect_status 0
    expect_out "CHANGED    cn3  node.inventory  kernel 2.6 -> $(uname -r)"
    run cluster-check diff odd.json all.json --strict
    expect_status 1

    edited cn2 "$broken" >broken.json
    run cluster-check diff all.json broken.json
    expect_status 1
    expect_out 'NEW FAIL   cn2  a.b'
    run cluster-check diff all.json one.json --format json
    expect_status 3
    expect_json '.changes == [.changes[0]] and .changes[0].type == "missing" and .changed == "cn[2-4]"'
    run cluster-check diff all.json absent.json
    expect_status 2
}
