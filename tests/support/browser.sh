# shellcheck shell=bash
# Drives headless Chromium with a real mouse and keyboard, through its DevTools pipe.
: "${work:?}"

# browse FILE [WIDTH HEIGHT]: opens a page, starting the browser if need be.
browse() {
    [[ -n ${to_browser:-} ]] || start_browser
    devtools Emulation.setDeviceMetricsOverride \
        "{\"width\": ${2:-1400}, \"height\": ${3:-1000}, \"deviceScaleFactor\": 1, \"mobile\": false}"
    page 'window.stale = true'
    devtools Page.navigate "{\"url\": \"file://$work/$1\"}"
    eventually page_is '!window.stale && document.readyState' complete
}

start_browser() {
    need_root
    need_programs chromium
    mkfifo "$work/to-browser" "$work/from-browser"
    # In a process namespace of its own, so that its helpers end with it. The test has its own /run.
    # shellcheck disable=SC2016
    background unshare --pid --fork --mount-proc --kill-child bash -c \
        'exec "$@" 3<"$0/to-browser" 4>"$0/from-browser" &>"$0/err"' "$work" \
        env TMPDIR=/run HOME=/run chromium --headless --no-sandbox --no-zygote --disable-gpu --disable-quic \
        --no-first-run --disable-background-networking --disable-component-update --disable-sync \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=/run/browser --log-level=3 \
        --remote-debugging-pipe about:blank
    exec {to_browser}>"$work/to-browser" {from_browser}<"$work/from-browser"
    devtools Target.createTarget '{"url": "about:blank"}'
    devtools Target.attachToTarget "$(jq -c '.result + {flatten: true}' <<<"$reply")"
    browser_tab=$(jq -j '"\"sessionId\": \"\(.result.sessionId)\","' <<<"$reply")
    devtools Runtime.enable '{}'
    devtools Page.enable '{}'
    devtools Log.enable '{}'
    devtools Network.enable '{}'
}

# devtools METHOD PARAMETERS: sets $reply. An error on the page, or a request, fails the test.
devtools() {
    browser_calls=$((${browser_calls:-0} + 1))
    printf '{"id": %d, %s "method": "%s", "params": %s}\0' \
        "$browser_calls" "${browser_tab:-}" "$1" "$2" >&"$to_browser"
    while IFS= read -r -d '' -t 120 reply <&"$from_browser"; do
        case $reply in
        "{\"id\":$browser_calls,\"error\""* | *'"exceptionDetails":'*) fail "$1 $2: $reply" ;;
        "{\"id\":$browser_calls,"*) return 0 ;;
        '{"method":"Network.requestWillBeSent"'*'"url":"file://'*'.html'*) ;;
        '{"method":"Network.requestWillBeSent"'* | '{"method":"Page.javascriptDialogOpening"'* | \
            '{"method":"Log.entryAdded"'*'"level":"error"'*) fail "the page caused: $reply" ;;
        esac
    done
    fail "the browser did not answer $1"
}

# page EXPRESSION: sets $value to what it gives, as text. $ and $$ find elements, as in DevTools.
page() {
    local text=${1//\\/\\\\}
    text=${text//\"/\\\"}
    devtools Runtime.evaluate \
        "{\"expression\": \"String(${text//$'\n'/ })\", \"includeCommandLineAPI\": true}"
    value=$(jq -r .result.result.value <<<"$reply")
}

page_is() { page "$1" && [[ $value == "$2" ]]; }
expect_page() { page_is "$1" "$2" || fail "$1 is '$value', not '$2'"; }

# expect_shown SELECTOR TEXT...: the element is visible, and has each text.
expect_shown() {
    local text
    page "\$('$1').checkVisibility() && \$('$1').innerText.replace(/\s+/g, ' ')"
    for text in "${@:2}"; do [[ $value == *"$text"* ]] || fail "$1 lacks '$text': $value"; done
}

# point_at SELECTOR [PLACE]: moves the mouse to the element's middle, or to the [x, y] within it
# that the expression PLACE gives.
point_at() {
    page "(element => {
        element.scrollIntoView({block: 'center'});
        const box = element.getBoundingClientRect();
        const [x, y] = ${2:-[box.width / 2, box.height / 2]};
        return '\"x\": ' + (box.x + x) + ', \"y\": ' + (box.y + y);
    })(\$('$1'))"
    devtools Input.dispatchMouseEvent "{\"type\": \"mouseMoved\", $value}"
}

click() {
    local type
    point_at "$@"
    for type in mousePressed mouseReleased; do
        devtools Input.dispatchMouseEvent \
            "{\"type\": \"$type\", $value, \"button\": \"left\", \"clickCount\": 1}"
    done
}

press() {
    local key
    for key; do devtools Input.dispatchKeyEvent "{\"type\": \"keyDown\", \"key\": \"$key\"}"; done
}

# type_in SELECTOR TEXT: replaces what the field holds.
type_in() {
    click "$1"
    page "\$('$1').select()"
    devtools Input.insertText "$(jq -nc --arg text "$2" '{$text}')"
}

# screenshot NAME: kept only if $CLUSTER_CHECK_SCREENSHOTS names a folder.
screenshot() {
    [[ -n ${CLUSTER_CHECK_SCREENSHOTS:-} ]] || return 0
    devtools Page.captureScreenshot '{}'
    jq -r .result.data <<<"$reply" | base64 -d >"$CLUSTER_CHECK_SCREENSHOTS/$1.png"
}
