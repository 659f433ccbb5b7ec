#include "stack/call_sites.h"

#include <algorithm>

namespace lanedb {
namespace {

// Follows every chain of tail calls from a function, and keeps those that reach `goal`.
class TailCallSearch {
 public:
  TailCallSearch(const ModuleList& modules, Pc goal) : modules_(modules), goal_(goal) {}

  void follow(Pc entry) {
    constexpr int kMaxVisits = 200;
    const Module* module = modules_.module_at(entry);
    const Function* function = module ? module->function_at(entry) : nullptr;
    if (++visits_ > kMaxVisits) is_uncertain = true;
    if (!function || is_uncertain) return;
    for (const CallSite& site : function->call_sites()) {
      const Pc after = module->loaded_at(site.return_address);
      if (!site.is_tail_call || std::find(path_.begin(), path_.end(), after) != path_.end()) continue;
      const std::optional<Pc> next = callee_of(modules_, *module, site);
      is_uncertain = is_uncertain || !next;
      path_.push_back(after);
      if (next == goal_) chains.push_back(path_);
      if (next) follow(*next);
      path_.pop_back();
    }
  }

  std::vector<std::vector<Pc>> chains;
  bool is_uncertain = false;  // some jump's target is unknown

 private:
  const ModuleList& modules_;
  Pc goal_;
  std::vector<Pc> path_;
  int visits_ = 0;
};

}  // namespace

const CallSite* call_site_at(const CodePlace& caller, Pc pc) {
  if (!caller.function) return nullptr;
  for (const CallSite& site : caller.function->call_sites())
    if (caller.module->loaded_at(site.return_address) == pc) return &site;
  return nullptr;
}

std::optional<Pc> callee_of(const ModuleList& modules, const Module& module, const CallSite& site) {
  if (site.callee) return module.loaded_at(*site.callee);
  if (site.callee_symbol.empty()) return std::nullopt;
  std::optional<Symbol> symbol = module.find_symbol(site.callee_symbol);
  if (!symbol) symbol = modules.find_symbol(site.callee_symbol);
  return symbol ? std::optional(symbol->address) : std::nullopt;
}

bool calls_directly(const ModuleList& modules, const Module& module, const CallSite& site,
                    const CodePlace& callee) {
  if (!site.callee_symbol.empty() && callee.symbol && callee.symbol->linkage_name == site.callee_symbol)
    return true;
  return callee.function_entry() && callee_of(modules, module, site) == callee.function_entry();
}

std::vector<Pc> tail_calls_between(const ModuleList& modules, Pc first, Pc last) {
  TailCallSearch search(modules, last);
  search.follow(first);
  return search.chains.size() == 1 && !search.is_uncertain ? search.chains.front() : std::vector<Pc>{};
}

bool may_tail_call_itself(const ModuleList& modules, Pc entry) {
  TailCallSearch search(modules, entry);
  search.follow(entry);
  return !search.chains.empty() || search.is_uncertain;
}

}  // namespace lanedb
