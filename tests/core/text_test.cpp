#include "core/text.h"

#include "core/lists.h"
#include "tests/support/support.h"

namespace cluster_check {

TEST_CASE("text: a word is one of a list only as a whole") {
    for (const auto word : {"on", "only", "yes"}) CHECK(is_one_of(word, "only on\n yes"));
    for (const auto word : {"", "o", "es", "only on", " "}) CHECK(!is_one_of(word, "only on yes"));
}

TEST_CASE("text: quotes protect a cell's separator") {
    CHECK(split_cells(R"( a ,"b, c",)", ",") == Strings{"a", "b, c", ""});
    CHECK(split_cells("a b\tc", " \t") == Strings{"a", "b", "c"});
}

TEST_CASE("text: alphanumeric is ASCII, and only what is named beside it") {
    CHECK(is_alphanumeric("cn-01", "-"));
    CHECK(!is_alphanumeric("cn-01"));
    CHECK(!is_alphanumeric("n\u00e9", "-"));
    CHECK(!is_alphanumeric({"a\0", 2}, "-"));
}

TEST_CASE("text: lists keep one of each") {
    Strings list{"b", "a", "b"};
    add_once(list, "a");
    add_once(list, "c");
    CHECK(list == Strings{"b", "a", "b", "c"});
    sort_unique(list);
    CHECK(list == Strings{"a", "b", "c"});
}

}  // namespace cluster_check
