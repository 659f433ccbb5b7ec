#pragma once

#include <memory>

#include "base/address.h"
#include "base/ids.h"

namespace lanedb {

class Target;
struct SiteFilter;

// Keeps a code site in a target for as long as any copy exists. It may outlive the target.
using SiteLease = std::shared_ptr<const void>;

// The code sites of one target. Breakpoints, plans and runtimes that want one address share a site.
class Sites {
 public:
  Sites();
  ~Sites();

  // Every lease so far becomes void, without a word to the old target.
  void reset(Target* target);
  // `filter`, if not null, says which hits this holder cares for. Throws if the site cannot be inserted.
  SiteLease lease(Pc pc, const SiteFilter* filter = nullptr);
  bool has_site_at(Pc pc) const;

 private:
  struct Table;
  struct Holder;

  std::shared_ptr<Table> table_;
};

}  // namespace lanedb
