// Short lists used as sets, where a search from the front is quicker than any index.
#pragma once

#include <algorithm>
#include <vector>

namespace cluster_check {

template <class Item, class List>
bool is_among(const Item& item, const List& list) {
    return std::find(std::begin(list), std::end(list), item) != std::end(list);
}

/// Appends `item` unless the list has it.
template <class T, class Item>
void add_once(std::vector<T>& list, const Item& item) {
    if (!is_among(item, list)) list.emplace_back(item);
}

/// Sorts, and drops repeats.
template <class T>
void sort_unique(std::vector<T>& list) {
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace cluster_check
