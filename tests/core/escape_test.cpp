#include "core/escape.h"

#include <random>

#include "tests/support/support.h"

namespace cluster_check::escape_test {
namespace {

TEST_CASE("escape: nothing that acts on a terminal survives") {
    CHECK(printable("a\x1b[2J\r\nb") == "a\\x1b[2J\\x0d\\x0ab");
    CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
    CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == "\\xe2\\x80\\xae");
    CHECK(printable("caf\xe9") == "caf\\xe9");
    CHECK(printable("café 節") == "café 節");
    CHECK(shortened("ééééé", 6) == "é...");
}

TEST_CASE("escape: a real shell reads back any word that we quote") {
    std::mt19937 random{1};
    Strings words{"", "it's", "$(reboot)", "a b", "*", "~", "\\"};
    for (int i = 0; i < 200; ++i) {
        std::string& word = words.emplace_back();
        for (auto n = random() % 8; n > 0; --n) word += static_cast<char>(1 + random() % 255);
    }
    const auto shell =
        sys::run_command({{"bash", "-c", "printf '%s\\0' " + shell_join(words)}}, sys::now() + 60s);
    CHECK(shell.out == join(words, {"\0", 1}) + '\0');
}

TEST_CASE("escape: a command is split as a shell would, and nothing is expanded") {
    CHECK(shell_split(R"(a  'b c' "d \" \e" f\ g '' $HOME)") ==
          Strings{"a", "b c", "d \" \\e", "f g", "", "$HOME"});
    CHECK_THROWS_AS(shell_split("it's"), BadInput);
}

TEST_CASE("input: the nearest name, or the choices") {
    const Strings known{"fabric.ports", "fs.mounts"};
    CHECK_HAS(unknown_name("check", "fabirc.ports", known).what(), "did you mean 'fabric.ports'?");
    CHECK_HAS(unknown_name("check", "mounts", known).what(), "did you mean 'fs.mounts'?");
    CHECK_HAS(unknown_name("check", "zzz", known).what(), "there are fabric.ports, fs.mounts");
}

TEST_CASE("input: however a file was saved") {
    CHECK(plain_text("\xef\xbb\xbfx\r\ny\rz\n") == "x\ny\nz\n");
    CHECK(plain_text({"\xff\xfex\0\r\0\n\0", 8}) == "x\n");
    CHECK(plain_text({"\xfe\xff\0x", 4}) == "x");
    CHECK(plain_text("caf\xe9 \xb5") == "café µ");
    CHECK(plain_text("café €") == "café €");
    CHECK(plain_text({"\xfe\xff\x00\xe9\x20\xac\xd8\x34\xdd\x1e", 10}) == "é€\U0001d11e");
    for (const auto* broken :
         {"\xff\xfex", "\xfe\xff\xd8\x34", "\xfe\xff\xd8\x34\x20\xac", "\xfe\xff\xdd\x1e\xdd\x1e"})
        CHECK_THROWS_AS(plain_text(broken), BadInput);
}

}  // namespace
}  // namespace cluster_check::escape_test
