# shellcheck shell=bash disable=SC2016,SC2154
# The HTML report, clicked through in Chromium.
# shellcheck source=tests/support/reports.sh
source "$project/tests/support/reports.sh"
# shellcheck source=tests/support/browser.sh
source "$project/tests/support/browser.sh"

# on map|plot NUMBER: where that node is drawn.
on() { echo "page.$1.centreOf(page.fleet.nodes[$2 - 1])"; }
expect_listed() { expect_page '$$("#nodes .line b").map(name => name.textContent).join(" ")' "$1"; }

try_the_map() {
    # Without their colours, the symbols of a pass, fail, warning, error and silence still differ.
    expect_page 'new Set([2, 17, 23, 31, 130].map(n => {
        const [x, y] = page.map.centreOf(page.fleet.nodes[n - 1]);
        const {data} = $("#map-canvas").getContext("2d").getImageData(x - 13, y - 13, 26, 26);
        return data.filter((_, i) => i % 4 == 3).map(alpha => alpha > 127).join("");
    })).size' 5
    point_at '#map-canvas' "$(on map 40)"
    expect_shown '#tip' cn040 Warn 'bios 2.17.1'
    click '#map-canvas' "$(on map 18)"
    expect_shown '#drawer' 'Fail cn018' 'Found 50 Gb/s' 'Reseat or replace' 'worded for cn017' '6 checks'
    click '#checks details:nth-of-type(2) summary'
    expect_shown '#checks details[open]' '/tmp.free_bytes 47.0709 GiB'
    screenshot detail
    press Escape
    expect_page '$("#drawer").hidden' true
    press ArrowRight ArrowRight Enter
    expect_shown '#drawer' 'Pass cn002'
    click '#close'
}

try_the_filter() {
    click '.tile.fail'
    expect_listed 'cn017 cn018'
    expect_page '$$("#problems .problem").length' 1
    click '.tile.unanswered'
    expect_listed 'cn017 cn018 cn129 cn130'
    click '#clear'
    type_in '#filter' 'cn[001-005/2,23],cn13*'
    expect_listed 'cn130 cn001 cn003 cn005'
    type_in '#filter' BIOS
    expect_listed cn040
    expect_shown '#matched' '1 of 130'
    type_in '#filter' 'fabric 50'
    expect_listed cn018
    type_in '#filter' '([*'
    expect_shown '#nodes' 'No node fits'
    click '#clear'
    click '#nodes .line:nth-child(3)'
    expect_shown '#drawer' 'No answer cn129' 'no report'
    click '#close'
}

test_a_fleet_and_a_node() {
    save_fleet
    run "${fleet[@]}" --format html -o fleet.html
    expect_status 1
    browse fleet.html
    screenshot fleet
    expect_shown h1 'Fail 8 of 130 nodes need attention'
    expect_shown .tiles 'Fail 2 No answer 2 Error 1 Warn 3 Pass 122'
    expect_shown '#problems' '100 Gb/s on cn017' 'Expected 200 Gb/s' 'iblinkinfo | grep -i down' \
        'bios 2.17.1; 127 nodes have 2.19.0' 'Reason DIMM on order'
    click '#problems .command button'
    eventually page_is '$("#problems .command button").textContent' Copied
    click '#filter'
    devtools Input.dispatchKeyEvent '{"type": "keyDown", "commands": ["paste"]}'
    expect_page '$("#filter").value' 'iblinkinfo | grep -i down'
    click '#clear'
    try_the_map
    try_the_filter

    expect_shown '#plot-caption' '128 nodes' 'lowest 120' '1 outlier'
    click '#plot-canvas' "$(on plot 77)"
    expect_shown '#drawer' 'Warn cn077' triad_gbps
    click '#close'
    page '$("#metric").selectedIndex = 0, $("#metric").dispatchEvent(new Event("change"))'
    expect_shown '#plot-caption' GiB
    click '#problems .plot-it'
    expect_shown '#plot-caption' 'lowest 120'

    made_up 'node(17; 3)' >node.json
    run cluster-check report node.json --format html -o node.html
    browse node.html
    expect_shown h1 'Fail cn017 has 1 problem'
    expect_shown '#problems' 'Found 100 Gb/s' iblinkinfo
    type_in '#filter' 2.19
    expect_page '$$("#checks summary b").map(name => name.textContent)' node.inventory

    browse 'fleet.html#node=cn050' 400 800
    expect_shown '#drawer' 'Pass cn050' 'DIMM on order'
    expect_page 'document.documentElement.scrollWidth <= innerWidth' true

    run cluster-check preflight --profiler perf-record --ranks 2 --format html -o preflight.html
    browse preflight.html
    screenshot preflight
    expect_shown '#job' Analyses

    run cluster-check report /dev/null -w cn1 --format html -o empty.html
    browse empty.html
    expect_shown main 'Error 1 of 1 node needs attention' '1 part of the input could not be read'

    save_hostile
    local file
    for file in one many; do
        run cluster-check report "$file.json" --format html -o "$file.html"
        browse "$file.html"
        if [[ $file == many ]]; then click '#nodes .line'; fi
        expect_shown '#checks' "$hostile_start"'\x0a# x\x0d\x1b[2J\x00\xe2\x80\xae'
        expect_page '$$("img, pre").length + " " + $$("script").length' '0 3'
        expect_page 'document.documentElement.scrollWidth <= innerWidth' true
    done

    # Where scripts are not allowed, the text report shows.
    devtools Emulation.setScriptExecutionDisabled '{"value": true}'
    browse fleet.html
    expect_shown '#plain' 'FAIL: 8 nodes need attention'
}

test_ten_thousand_nodes_make_few_elements() {
    # Copies of one hundred nodes, because jq is slow to make each.
    made_up 'node(range(1; 101); 3)' |
        awk '{ for (i = 1; i <= 100; ++i) { line = $0; sub(/"host":"/, "&r" i, line); print line } }' >fleet.json
    run cluster-check report fleet.json --format html -o fleet.html
    browse fleet.html
    screenshot large
    expect_shown h1 'of 10,000 nodes need attention'
    expect_page '$$("*").length < 1000' true
    click '#map-canvas' "$(on map 10000)"
    expect_shown '#drawer' 'Pass r100cn100'
    press Escape
    click '.tile.fail'
    click '#nodes .more'
    expect_page '$$("#nodes .line").length' 36
}
