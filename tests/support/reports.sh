# shellcheck shell=bash
# Saved reports for the tests of the formats: see reports.jq.
: "${project:?}"

# made_up FILTER [JQ_ARGUMENT...]
made_up() { jq -nc -L "$project/tests/support" "${@:2}" "include \"reports\"; $1"; }

# Saves cn001 to cn128 as fleet.json. Judge them with "${fleet[@]}", and two more do not answer.
save_fleet() {
    made_up 'node(range(1; 129); 3)' >fleet.json
    # shellcheck disable=SC2034
    fleet=(cluster-check report fleet.json -w 'cn[001-130]')
}

# Saves one hostile node as one.json, and a fleet with it and a bad line as many.json.
# Each format must show $hostile_start as it is, and spell out the characters that follow it.
# shellcheck disable=SC2016,SC2034
save_hostile() {
    hostile_start='</script></pre><img src=x onerror=alert(1)>]]>&amp;"'\''{{script}} | a=1 \"} 9'
    made_up '($start + "\n# x\r\u001b[2J\u0000\u202e\uffff<!--") as $text | hostile($text; $text)' \
        --arg start "$hostile_start" >one.json
    { cat one.json && made_up 'node(1, 2; 3)' && echo '{"schema": "<b>|"}'; } >many.json
}
