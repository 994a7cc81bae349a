// check_file_*.
#include "nhc/call.h"

namespace cluster_check::nhc {
namespace {

std::string read_mode(const std::string& text, Call& call) {
    auto mode = shell_number(text);
    if (const auto octal = to_unsigned(text, 8); octal && octal != mode) {
        call.mistakes.push_back(
            fmt::format("NHC reads the mode {} as decimal; it is read as 0{} now", text, text));
        mode = octal;
    }
    if (!mode) throw NeedsNhc{fmt::format("'{}' is not a mode", text)};
    return fmt::format("{:04o}", *mode);
}

}  // namespace

void translate_file_test(Call& call) {
    Strings paths;
    std::string tests;
    for (const auto& word : call.args) {
        if (word.size() == 2 && word[0] == '-' &&
            contains("!abcdefghkprsuwxOGLS", word.substr(1))) {
            tests += word[1] == 'h' ? 'L' : word[1];
        } else if (word.starts_with('-')) {
            throw NeedsNhc{"it has the test " + word};
        } else if (word.find_first_of("$`{\\'\" ") != std::string::npos) {
            throw NeedsNhc{"NHC gives its path to the shell a second time"};
        } else {
            paths.push_back(word);
        }
    }
    const auto has = [&](char test) { return contains(tests, {&test, 1}); };
    const auto start = [&]() -> Json& {
        return call.add("file.test", {{"path", one_or_many(paths)}});
    };
    if (paths.empty() || tests.find_first_not_of('!') == std::string::npos) {
        throw NeedsNhc{"it lacks a test or a path"};
    }
    // The other tests follow a link, so they need an entry of their own.
    if (has('L')) start().add("kind", "link");
    if (tests.find_first_not_of("!L") != std::string::npos) {
        Json& entry = start();
        for (const auto& [test, kind] : {std::pair{'b', "block"},
                                         {'c', "character"},
                                         {'d', "directory"},
                                         {'f', "file"},
                                         {'p', "pipe"},
                                         {'S', "socket"}}) {
            if (!has(test)) continue;
            if (!entry["kind"].is_null()) throw NeedsNhc{"it asks for two kinds of file"};
            entry.add("kind", kind);
        }
        if (const int bits = (has('u') ? 4 : 0) + (has('g') ? 2 : 0) + (has('k') ? 1 : 0)) {
            entry.add("mode_has", fmt::format("{}000", bits));
        }
        if (has('r')) entry.add("readable", true);
        if (has('w')) entry.add("writable", true);
        if (has('x')) entry.add("executable", true);
        if (has('s')) entry.add("min_size", 1);
        if (has('O')) entry.add("user", "root");
        if (has('G')) entry.add("group", "0");
    }
    if (!has('!')) return;
    if (paths.size() > 1 || call.entries.size() > 1)
        throw NeedsNhc{"it negates several tests at once"};
    call.entries[0].add("negate", true);
}

void translate_file_stat(Call& call) {
    const Flags flags{call.args, "u:g:U:G:m:M:t:T:d:D:n:o:N:O:"};
    if (flags.operands.empty()) throw NeedsNhc{"it names no file"};
    const auto start = [&]() -> Json& {
        return call.add("file.test", {{"path", one_or_many(flags.operands)}, {"follow", false}});
    };
    Json& entry = start();
    // Two options may fill one parameter, and both must hold.
    const auto put = [&](const char* key, const Json& value) {
        (entry[key].is_null() ? entry : start()).add(key, value);
    };
    for (const auto& user : flags.all("uU")) put("user", user);
    for (const auto& group : flags.all("gG")) put("group", group);
    if (const auto mode = flags.last("m")) put("mode", read_mode(*mode, call));
    if (const auto bits = flags.last("M")) {
        (flags.has("m") ? start() : entry).add("mode_has", read_mode(*bits, call));
    }
    for (const auto& [letters, key] :
         {std::pair{"t", "major"}, {"T", "minor"}, {"dD", "on_device"}}) {
        for (const auto& text : flags.all(letters)) {
            const auto number = shell_number(text);
            if (!number || *number > INT64_MAX) throw NeedsNhc{text + " is not a device's number"};
            put(key, *number);
        }
    }
    const auto bound_age = [&](Json& aged, const char* newer, const char* older) {
        if (const auto most = flags.last(newer)) {
            aged.add("max_age", fmt::format("{}s", whole_number(*most)));
        }
        if (const auto least = flags.last(older)) {
            aged.add("min_age", fmt::format("{}s", whole_number(*least) + 1));
        }
    };
    bound_age(entry, "n", "o");
    if (!flags.has("NO")) return;
    Json& changed = flags.has("no") ? start() : entry;
    changed.add("age_since", "changed");
    bound_age(changed, "N", "O");
}

void translate_file_contents(Call& call) {
    if (call.args.size() < 2) throw NeedsNhc{"it lacks a file or a match"};
    call.add("file.contents",
             {{"path", call.args[0]},
              {"match", one_or_many(to_patterns(std::span{call.args}.subspan(1)))}});
}

}  // namespace cluster_check::nhc
