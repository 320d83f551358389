// Things that several users can have in common.
#pragma once

#include <map>
#include <memory>
#include <tuple>

namespace weft {

// Each is made once for its key, and kept for as long as anyone holds it.
template <class Item, class... Key>
class Pool {
 public:
  std::shared_ptr<Item> get(const Key&... key, const auto& make) {
    std::weak_ptr<Item>& known = items_[{key...}];
    std::shared_ptr<Item> item = known.lock();
    if (!item) known = item = std::make_shared<Item>(make());
    return item;
  }

 private:
  std::map<std::tuple<Key...>, std::weak_ptr<Item>> items_;
};

}  // namespace weft
