#include "core/json.h"

#include <fmt/core.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "core/escape.h"
#include "core/input.h"
#include "core/json_quick.h"

namespace cluster_check {
namespace {

constexpr std::size_t deepest_json = 32;

/// Builds a Json from the parser's events, with no tree of the library's own in between.
class Builder : public nlohmann::json_sax<nlohmann::json> {
public:
    Json root;

    bool null() override { return put({}); }
    bool boolean(bool value) override { return put(value); }
    bool number_integer(number_integer_t value) override { return put(value); }
    bool number_unsigned(number_unsigned_t value) override { return put(value); }
    bool number_float(number_float_t value, const string_t&) override { return put(value); }
    bool string(string_t& value) override { return put(std::move(value)); }
    bool binary(binary_t&) override { return false; }
    bool start_object(std::size_t) override { return open(Json::object()); }
    bool start_array(std::size_t) override { return open(Json::array()); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool key(string_t& name) override {
        open_.back().key = std::move(name);
        return true;
    }
    bool parse_error(std::size_t at, const std::string&,
                     const nlohmann::json::exception&) override {
        throw BadInput{fmt::format("not valid JSON at byte {}", at)};
    }

private:
    bool open(Json container) {
        if (open_.size() == deepest_json) {
            throw BadInput{fmt::format("nested deeper than the limit of {}", deepest_json)};
        }
        open_.push_back({"", std::move(container)});
        return true;
    }

    bool close() {
        Json container = std::move(open_.back().value);
        open_.pop_back();
        return put(std::move(container));
    }

    bool put(Json value) {
        if (open_.empty()) {
            root = std::move(value);
        } else if (auto& [key, parent] = open_.back(); parent.kind() == Json::Kind::array) {
            parent.push(std::move(value));
        } else {
            parent.add(std::move(key), std::move(value));
        }
        return true;
    }

    std::vector<Json::Member> open_;  ///< Each open container, with the key that it read last.
};

Json parse_by_library(std::string_view text) {
    Builder builder;
    nlohmann::json::sax_parse(text, &builder);
    return std::move(builder.root);
}

/// Apart from Json::expect, so that its test is inlined.
[[noreturn, gnu::noinline]] void refuse_kind(const Json& found, std::string_view wanted) {
    throw BadInput{fmt::format("expected {}, found {}", wanted, shortened(found.dump(), 60))};
}

void write_text(const std::string& text, std::string& out) {
    const auto usual = [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; };
    if (!std::all_of(text.begin(), text.end(), usual)) {
        // All ASCII, so that not even a C1 control reaches a terminal that shows the JSON.
        out += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
        return;
    }
    const auto special = [](char c) { return c == '"' || c == '\\' || c == '\n'; };
    out += '"';
    for (auto from = text.begin(); from != text.end();) {
        const auto next = std::find_if(from, text.end(), special);
        out.append(std::to_address(from), static_cast<std::size_t>(next - from));
        if (next == text.end()) break;
        out.append(1, '\\').append(1, *next == '\n' ? 'n' : *next);
        from = next + 1;
    }
    out += '"';
}

void write_json(const Json& value, std::string& out) {
    const auto close = [&](char bracket) {
        if (out.back() == ',') out.pop_back();
        out += bracket;
    };
    switch (value.kind()) {
        case Json::Kind::null: out += "null"; break;
        case Json::Kind::flag: out += value.flag() ? "true" : "false"; break;
        case Json::Kind::natural: out += std::to_string(value.count()); break;
        case Json::Kind::negative: out += std::to_string(value.integer()); break;
        case Json::Kind::real: out += fmt::format("{}", value.number()); break;
        case Json::Kind::text: write_text(value.text(), out); break;
        case Json::Kind::array:
            out += '[';
            for (const Json& item : value.items()) {
                write_json(item, out);
                out += ',';
            }
            close(']');
            break;
        case Json::Kind::object:
            out += '{';
            for (const auto& [key, member] : value.members()) {
                write_text(key, out);
                out += ':';
                write_json(member, out);
                out += ',';
            }
            close('}');
            break;
    }
}

}  // namespace

Json::Json() = default;
Json::Json(bool flag) : kind_{Kind::flag}, bits_{flag} {}
Json::Json(double number)
    : kind_{std::isfinite(number) ? Kind::real : Kind::null},
      bits_{std::bit_cast<std::uint64_t>(number)} {}
Json::Json(std::string text) : kind_{Kind::text}, text_{std::move(text)} {}
Json::Json(std::string_view text) : Json(std::string{text}) {}
Json::Json(const char* text) : Json(std::string{text}) {}
Json::Json(const Strings& texts) : kind_{Kind::array}, items_(texts.begin(), texts.end()) {}
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json Json::array(std::vector<Json> items) {
    Json value;
    value.kind_ = Kind::array;
    value.items_ = std::move(items);
    return value;
}

Json Json::object(std::initializer_list<Member> members) {
    Json value;
    value.kind_ = Kind::object;
    value.members_ = members;
    return value;
}

Json Json::parse(std::string_view text) {
    try {
        QuickJson quick{
            text, {&Json::text_, &Json::items_, &Json::members_, &Json::kind_, parse_by_library}};
        if (Json json; quick.read_all(json, deepest_json)) return json;
    } catch (const BadInput&) {
        // Its position was within one string. The library will give that within the whole.
    }
    return parse_by_library(text);
}

std::string Json::dump() const {
    std::string out;
    write_json(*this, out);
    return out;
}

void Json::expect(bool fits, std::string_view wanted) const {
    if (!fits) refuse_kind(*this, wanted);
}

bool Json::flag() const {
    expect(kind_ == Kind::flag, "true or false");
    return bits_ != 0;
}

std::uint64_t Json::count() const {
    expect(kind_ == Kind::natural, "a count");
    return bits_;
}

std::int64_t Json::integer() const {
    expect(kind_ == Kind::negative || (kind_ == Kind::natural && bits_ <= INT64_MAX), "an integer");
    return static_cast<std::int64_t>(bits_);
}

double Json::number() const {
    expect(is_number(), "a number");
    if (kind_ == Kind::real) return std::bit_cast<double>(bits_);
    return kind_ == Kind::natural ? static_cast<double>(bits_) : static_cast<double>(integer());
}

const std::string& Json::text() const {
    expect(is_text(), "text");
    return text_;
}

const std::vector<Json>& Json::items() const {
    expect(kind_ == Kind::array || is_null(), "an array");
    return items_;
}

const std::vector<Json::Member>& Json::members() const {
    expect(kind_ == Kind::object || is_null(), "an object");
    return members_;
}

Strings Json::texts() const {
    Strings result;
    for (const Json& item : items()) result.push_back(item.text());
    return result;
}

std::string Json::text_or(std::string_view fallback) const {
    return is_null() ? std::string{fallback} : text();
}

std::string Json::to_string() const { return is_text() ? text_ : dump(); }

const Json& Json::operator[](std::string_view key) const {
    static const Json absent;
    for (const Member& member : members()) {
        // Keys are short, and the first letter spares most calls of memcmp.
        if ((key.empty() || member.key[0] == key[0]) && member.key == key) return member.value;
    }
    return absent;
}

void Json::set(std::string_view key, Json value) {
    for (Member& member : members_) {
        if (member.key == key) {
            member.value = std::move(value);
            return;
        }
    }
    add(std::string{key}, std::move(value));
}

void Json::add(std::string key, Json value) {
    expect(kind_ == Kind::object || is_null(), "an object");
    kind_ = Kind::object;
    members_.push_back({std::move(key), std::move(value)});
}

void Json::push(Json item) {
    expect(kind_ == Kind::array || is_null(), "an array");
    kind_ = Kind::array;
    items_.push_back(std::move(item));
}

bool Json::operator==(const Json& other) const {
    // 200.0 is written as 200, so it must equal what is read back.
    if (is_number() && other.is_number() && (kind_ == Kind::real || other.kind_ == Kind::real)) {
        return number() == other.number();
    }
    return kind_ == other.kind_ && (is_null() || bits_ == other.bits_) && text_ == other.text_ &&
           items_ == other.items_ && members_ == other.members_;
}

}  // namespace cluster_check
