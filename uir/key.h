// A key for a hash map, made of the bytes of several items.
#pragma once

#include <string>

namespace uir {

template <class Item>
void add_to_key(std::string& key, Item item) {
  key.append(reinterpret_cast<const char*>(&item), sizeof item);
}

}  // namespace uir
