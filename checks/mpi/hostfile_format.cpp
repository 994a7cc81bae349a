#include "checks/mpi/hostfile_format.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "checks/mpi/hostfile_table.h"
#include "core/escape.h"
#include "core/input.h"
#include "core/nodeset.h"

namespace cluster_check::mpi_hostfile {
namespace {

constexpr std::string_view count_keys = "slots cpu count cpus ncpus np";
constexpr std::string_view limit_keys =
    "max_slots max-slots slots_max slots-max max_cpu max-cpu cpu_max cpu-max"
    " max_count max-count count_max count-max";
constexpr std::string_view user_keys = "user username user-name user_name";
constexpr std::string_view open_mpi_keys = "slots cpu count port username user-name user_name";
constexpr std::string_view hydra_keys = "binding user";
constexpr std::string_view headings = "hosts hostname hostnames nodes nodelist machines";

bool is_address(const std::string& word) {
    in6_addr unused{};
    return ::inet_pton(contains(word, ":") ? AF_INET6 : AF_INET, word.c_str(), &unused) == 1;
}

bool is_numeral(std::string_view word) {
    return word.find_first_not_of("0123456789.+-") == std::string_view::npos &&
           !is_address(std::string{word});
}

bool is_name(std::string_view word) {
    return !word.empty() && word.size() <= 253 && is_alphanumeric(word.substr(0, 1), "_") &&
           is_alphanumeric(word, "_-.");
}

std::uint64_t slot_count(std::string_view text) {
    const auto count = to_unsigned(text);
    if (count && *count <= INT32_MAX) return *count;
    throw BadInput{fmt::format("'{}' is not a number of slots", shortened(text, 40))};
}

/// Words above the first host. Names nearly always have a digit, a count or an option.
bool is_title(std::span<const std::string> row) {
    const auto has = [](const char* any) {
        return [any](const std::string& word) { return word.find_first_of(any) != word.npos; };
    };
    if (row.size() == 1) {
        return is_one_of(lowercase(row[0]), headings) ||
               (row[0].ends_with(':') && !has("0123456789")(row[0]));
    }
    if (std::any_of(row.begin(), row.end(), has("=@")) || has("0123456789")(row[0])) return false;
    return !is_numeral(row[1]) || (row.size() > 2 && !has("0123456789")(row[2]));
}

class Parser {
public:
    HostFile file;

    void note(Form form) {
        if (!file.first(form)) file.quirks.push_back({form, number_, shortened(trim(line_), 60)});
    }

    void read_line(std::uint64_t number, std::string_view line) {
        number_ = number;
        line_ = line;
        if (contains(line, std::string_view{"\0", 1})) throw BadInput{"this is not a text file"};
        const std::string text = without_comments(line);
        const Strings row = split_row(text);
        if (row.empty()) return;
        if (row[0].starts_with("+n") || row[0].starts_with("+e")) return note(Form::relative);
        if (row.size() >= 2 && row[0] == "rank" && contains(row[1], "=")) {
            note(Form::open_mpi_option);  // A rank file: "rank 0=cn1 slot=0".
            return add({.names = names_in(cut(row[1], '=').second), .count = 1});
        }
        if (columns_ && text.find(columns_->separator) != text.npos) return read_cells(text);
        if (file.hosts.empty() && !columns_) {
            columns_ = columns_of(text);
            if (columns_ || lowercase(row[0]).starts_with("sep=")) return note(Form::title);
        }
        if (file.hosts.empty() && is_title(row)) return note(Form::title);
        // Grid Engine's "cn1 4 all.q@cn1 UNDEFINED".
        const bool queue = row.size() > 2 && is_numeral(row[1]) && contains(row[2], "@");
        read_row(std::span{row}.first(queue ? 2 : row.size()));
    }

private:
    struct Entry {
        Strings names;
        std::string user;
        std::optional<std::uint64_t> count;
        std::optional<std::uint64_t> limit;
        bool count_is_option = false;
    };

    std::string without_comments(std::string_view line) {
        std::string text;
        for (std::size_t i = 0; i < line.size(); ++i) {
            const auto pair = line.substr(i, 2);
            if (!in_comment_ && (pair == "//" || pair == "/*")) note(Form::c_comment);
            if (!in_comment_ && (pair == "//" || line[i] == '#')) break;
            if (pair == (in_comment_ ? "*/" : "/*")) {
                in_comment_ = !in_comment_;
                ++i;
            } else if (!in_comment_) {
                text += line[i];
            }
        }
        return text;
    }

    /// The words of a line. Commas and semicolons also part them, and blanks round "=" do not.
    Strings split_row(std::string_view text) {
        std::string plain;
        bool bracketed = false;
        bool commas = false;
        for (std::size_t i = 0; i < text.size(); ++i) {
            bracketed = text[i] == '[' || (bracketed && text[i] != ']');
            const bool no_break = text.substr(i, 2) == "\xc2\xa0";
            const bool comma = !bracketed && (text[i] == ',' || text[i] == ';');
            const bool quote = text[i] == '"' || text[i] == '\'';
            if (no_break || quote) note(Form::decoration);
            commas = commas || comma;
            plain += no_break || comma || quote ? ' ' : text[i];
            i += no_break ? 1 : 0;
        }
        Strings row;
        for (const auto word : words(plain)) {
            const bool after_colon = !row.empty() && row.back().ends_with(':') && is_numeral(word);
            if (after_colon || (!row.empty() && word[0] == ':')) note(Form::decoration);
            if (!row.empty() &&
                (after_colon || row.back().ends_with('=') || word[0] == '=' || word[0] == ':')) {
                row.back() += word;
            } else {
                row.emplace_back(word);
            }
        }
        const bool hosts_follow = row.size() > 1 && !is_numeral(row[1]) && !contains(row[1], "=");
        // Hydra's "binding=user:0,2" has commas of its own.
        if (commas && !contains(text, "binding="))
            note(hosts_follow ? Form::list : Form::decoration);
        return row;
    }

    Strings names_in(std::string_view word) {
        if (is_address(std::string{word})) return {lowercase(word)};
        if (contains(word, "[")) note(Form::list);
        Strings names = contains(word, "[") ? NodeSet{word}.names() : Strings{std::string{word}};
        for (auto& name : names) {
            if (!is_name(name) || is_numeral(name) || lowercase(name) == "slots") {
                throw BadInput{fmt::format("'{}' is not a host's name", shortened(name, 60))};
            }
            name = lowercase(name);
        }
        return names;
    }

    /// "user@name:count", where MVAPICH may add ":adapter" and Slurm writes "name*count".
    Entry read_host(std::string_view word) {
        Entry entry;
        if (contains(word, "@")) {
            entry.user = cut(word, '@').first;
            word = cut(word, '@').second;
        }
        const auto mark = is_address(std::string{word}) ? word.npos : word.find_first_of(":*");
        entry.names = names_in(word.substr(0, mark));
        if (mark != word.npos) {
            note(word[mark] == ':' ? Form::colon_count : Form::list);
            entry.count = slot_count(cut(word.substr(mark + 1), ':').first);
        }
        return entry;
    }

    void read_option(std::string_view word, Entry& entry) {
        const auto [typed, value] = cut(word, '=');
        note(is_one_of(typed, open_mpi_keys) || is_one_of(typed, limit_keys) ? Form::open_mpi_option
             : is_one_of(typed, hydra_keys)                                  ? Form::hydra_option
                                                                             : Form::other_option);
        const std::string key = lowercase(typed);
        if (is_one_of(key, user_keys)) entry.user = value;
        if (is_one_of(key, limit_keys)) entry.limit = slot_count(value);
        if (is_one_of(key, count_keys)) {
            set_count(entry, value);
            entry.count_is_option = true;
        }
    }

    static void set_count(Entry& entry, std::string_view text) {
        if (entry.count) throw BadInput{"two counts of slots for one host"};
        entry.count = slot_count(text);
    }

    void read_row(std::span<const std::string> row) {
        Entry entry = read_host(row[0]);
        bool in_binding = false;
        for (const auto& word : row.subspan(1)) {
            if (contains(word, "=")) {
                read_option(word, entry);
                in_binding = word.starts_with("binding=");
            } else if (in_binding) {
                continue;
            } else if (is_numeral(word)) {
                note(Form::column_count);
                set_count(entry, word);
            } else {
                note(Form::several);
                add(std::exchange(entry, read_host(word)));
            }
        }
        add(entry);
    }

    void read_cells(std::string_view text) {
        Strings cells = split_cells(text, {&columns_->separator, 1});
        cells.resize(std::max({cells.size(), columns_->name + 1, columns_->count + 1}));
        std::string_view count = cells[columns_->count];
        if (count.ends_with(".0")) count.remove_suffix(2);
        const std::string& name = cells[columns_->name];
        if (is_one_of(lowercase(name), "total sum") && to_unsigned(count) == file.slots()) return;
        note(Form::column_count);
        Entry entry = read_host(name);
        if (count.starts_with("slots=")) count.remove_prefix(6);
        set_count(entry, count);
        add(entry);
    }

    void add(const Entry& entry) {
        if (!entry.user.empty() && !is_name(entry.user)) {
            throw BadInput{fmt::format("'{}' is not a user's name", shortened(entry.user, 60))};
        }
        if (entry.count && entry.limit && *entry.limit < *entry.count) {
            throw BadInput{"max_slots is less than slots"};
        }
        named_ += entry.names.size();
        if (named_ > largest_host_file / 2) throw BadInput{"its node sets name too many hosts"};
        for (const auto& name : entry.names) {
            const auto [place, fresh] = places_.try_emplace(name, file.hosts.size());
            if (fresh) file.hosts.push_back({name, entry.user});
            if (!fresh && entry.count_is_option) note(Form::recounted);
            Host& host = file.hosts[place->second];
            host.slots += entry.count.value_or(entry.limit.value_or(1));
            host.counted = !fresh || entry.count || entry.limit;
        }
        if (file.hosts.size() > NodeSet::most_names) {
            throw BadInput{fmt::format("more than the limit of {} hosts", NodeSet::most_names)};
        }
    }

    std::unordered_map<std::string, std::size_t> places_;
    std::optional<Columns> columns_;
    std::uint64_t named_ = 0;
    std::uint64_t number_ = 1;
    std::string_view line_;
    bool in_comment_ = false;
};

void note_line_ends(std::string_view bytes, HostFile& file) {
    if (file.first(Form::utf16) || !contains(bytes, "\r")) return;
    for (std::uint64_t number = 1; !bytes.empty(); ++number) {
        const std::string_view line = cut(bytes, '\n').first;
        const auto at = line.find('\r');
        const bool bare = at != line.npos && line.find_first_not_of('\r', at) != line.npos;
        if (bare || (at != line.npos && !contains(line, "#"))) {
            return file.quirks.push_back(
                {bare ? Form::bare_carriage_return : Form::carriage_return, number});
        }
        bytes = cut(bytes, '\n').second;
    }
}

}  // namespace

bool same_host(std::string_view one, std::string_view other) {
    if (one.size() > other.size()) std::swap(one, other);
    return lowercase(one) == lowercase(contains(one, ".") ? other : cut(other, '.').first);
}

std::uint64_t HostFile::slots() const {
    std::uint64_t total = 0;
    for (const Host& host : hosts) total += host.slots;
    return total;
}

const Host* HostFile::find(std::string_view name) const {
    const auto is_it = [&](const Host& host) { return same_host(host.name, name); };
    const auto found = std::find_if(hosts.begin(), hosts.end(), is_it);
    return found == hosts.end() ? nullptr : &*found;
}

const Quirk* HostFile::first(Form form) const {
    const auto is_it = [&](const Quirk& quirk) { return quirk.form == form; };
    const auto found = std::find_if(quirks.begin(), quirks.end(), is_it);
    return found == quirks.end() ? nullptr : &*found;
}

HostFile parse_host_file(std::string_view bytes, std::string_view path) {
    if (bytes.size() > largest_host_file) {
        throw BadInput{fmt::format("{}: larger than the limit of 64 MiB", path)};
    }
    Parser parser;
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        parser.note(Form::utf16);
    } else if (bytes.starts_with("\xef\xbb\xbf")) {
        parser.note(Form::byte_order_mark);
    }
    note_line_ends(bytes, parser.file);
    const std::string text = at_place(path, [&] { return plain_text(bytes); });
    std::uint64_t number = 0;
    try {
        for (std::string_view rest = text; !rest.empty(); rest = cut(rest, '\n').second) {
            parser.read_line(++number, cut(rest, '\n').first);
        }
    } catch (const BadInput& error) {
        throw BadInput{fmt::format("{}:{}: {}", path, number, error.what())};
    }
    if (parser.file.hosts.empty() && !parser.file.first(Form::relative)) {
        throw BadInput{fmt::format("{}: names no host", path)};
    }
    return std::move(parser.file);
}

}  // namespace cluster_check::mpi_hostfile
