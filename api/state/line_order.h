// The order of a program's lines, apart from their Ids, so that an Id can last while lines come and go.
#pragma once

#include <vector>

#include "uir/program.h"

namespace uir::v1::detail {

class LineOrder {
 public:
  bool has(Id id) const { return index_of(id) < links_.size() && links_[index_of(id)].present; }

  // Id::None stands above the first line, and below the last.
  Id above(Id id) const { return id == Id::None ? ends_.above : links_[index_of(id)].above; }
  Id below(Id id) const { return id == Id::None ? ends_.below : links_[index_of(id)].below; }

  std::vector<Id> all() const {
    std::vector<Id> ids;
    for (Id id = below(Id::None); id != Id::None; id = below(id)) ids.push_back(id);
    return ids;
  }

  void insert(Id id, Id under) {
    if (index_of(id) >= links_.size()) links_.resize(index_of(id) + 1);
    link(id) = {under, below(under), true};
    link(below(under)).above = id;
    link(under).below = id;
  }

  // It still knows what stood above it.
  void erase(Id id) {
    link(above(id)).below = below(id);
    link(below(id)).above = above(id);
    link(id).present = false;
  }

 private:
  struct Link {
    Id above = Id::None;
    Id below = Id::None;
    bool present = false;
  };

  Link& link(Id id) { return id == Id::None ? ends_ : links_[index_of(id)]; }

  Link ends_;
  std::vector<Link> links_;
};

}  // namespace uir::v1::detail
