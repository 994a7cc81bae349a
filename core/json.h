// A JSON value that is cheap to include. The library that reads and writes it stays in json.cpp.
#pragma once

#include <concepts>
#include <initializer_list>

#include "core/text.h"

namespace cluster_check {

class Json {
public:
    enum class Kind { null, flag, natural, negative, real, text, array, object };
    struct Member;

    Json();
    Json(bool flag);
    Json(double number);
    Json(std::string text);
    Json(std::string_view text);
    Json(const char* text);
    Json(const Strings& texts);
    template <std::integral T>
    Json(T number) : Json() {
        kind_ = std::cmp_less(number, 0) ? Kind::negative : Kind::natural;
        bits_ = static_cast<std::uint64_t>(number);
    }
    Json(const Json&);
    Json(Json&&) noexcept;
    Json& operator=(const Json&);
    Json& operator=(Json&&) noexcept;
    ~Json();

    static Json array(std::vector<Json> items = {});
    static Json object(std::initializer_list<Member> members = {});

    /// Throws BadInput on malformed text, and on nesting deeper than 32.
    static Json parse(std::string_view text);
    /// One line. Bytes that are not UTF-8 become U+FFFD.
    [[nodiscard]] std::string dump() const;

    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
    [[nodiscard]] bool is_text() const { return kind_ == Kind::text; }
    [[nodiscard]] bool is_number() const { return kind_ >= Kind::natural && kind_ <= Kind::real; }

    // Each of these throws BadInput if the value is of another kind.
    [[nodiscard]] bool flag() const;
    [[nodiscard]] std::uint64_t count() const;
    [[nodiscard]] std::int64_t integer() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] const std::string& text() const;
    // For these, null is empty, so that an optional member needs no test.
    [[nodiscard]] const std::vector<Json>& items() const;
    [[nodiscard]] const std::vector<Member>& members() const;
    [[nodiscard]] Strings texts() const;
    [[nodiscard]] std::string text_or(std::string_view fallback) const;

    /// Text as it is; anything else as JSON.
    [[nodiscard]] std::string to_string() const;

    /// The member, or null if there is none.
    const Json& operator[](std::string_view key) const;
    /// Adds or replaces a member; null becomes an object first. Members keep their order.
    void set(std::string_view key, Json value);
    /// Like `set` for a key that is known to be new, in constant time.
    void add(std::string key, Json value);
    /// Null becomes an array first.
    void push(Json item);

    bool operator==(const Json& other) const;

private:
    void expect(bool fits, std::string_view wanted) const;

    Kind kind_ = Kind::null;
    std::uint64_t bits_ = 0;
    std::string text_;
    std::vector<Json> items_;
    std::vector<Member> members_;
};

struct Json::Member {
    std::string key;
    Json value;
    bool operator==(const Member&) const = default;
};

}  // namespace cluster_check
