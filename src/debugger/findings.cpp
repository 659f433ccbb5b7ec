#include "debugger/findings.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "control/lane_view.h"
#include "control/observer.h"
#include "control/stop.h"
#include "debugger/debugger.h"
#include "debugger/finding_text.h"
#include "stack/stack.h"
#include "target/finding.h"
#include "target/target.h"

namespace lanedb {
namespace {

// One line may have many instructions and many callers. Empty if the lines are not known.
std::string lines_of(const FindingReport& report) {
  if (report.site.line == 0) return "";
  const auto text = [](const HostSite& site) { return fmt::format("{}:{}", site.path, site.line); };
  std::vector<std::string> lines{text(report.site)};
  if (report.check == Check::Races && report.notes.front().site)
    lines.push_back(text(*report.notes.front().site));
  std::sort(lines.begin(), lines.end());
  return report.title + '\n' + join(lines, "\n");
}

}  // namespace

std::uint64_t FindingReport::count() const {
  std::uint64_t total = 0;
  for (const std::shared_ptr<const Finding>& finding : findings) total += *finding->count;
  return total;
}

std::string_view check_name(Check check) {
  constexpr std::array names = {"bounds", "barriers", "races", "uninitialized", "nan"};
  return names.at(raw(check));
}

std::string site_text(const HostSite& site) {
  return site.line != 0 ? fmt::format("{}:{}", site.file, site.line) : site.function;
}

void Findings::enable(CheckSet checks) {
  enabled_ = checks;
  Target* host = debugger_.host().target();
  if (host == nullptr || host->checks() == nullptr) return;
  host->checks()->on_lapse = [this](const std::string& line) { debugger_.observer().on_warning(line); };
  host->checks()->enable(checks);
}

void Findings::begin_process() {
  reports_.clear();
  by_lines_.clear();
  enable(enabled_);
}

const FindingReport& Findings::report_of(const Stop& stop) const {
  const auto found = std::find_if(reports_.begin(), reports_.end(), [&](const FindingReport& report) {
    return report.findings.front() == stop.finding;
  });
  CHECK(found != reports_.end());
  return *found;
}

bool Findings::take(Stop& stop) {
  stop.focus.level = user_frame_level(debugger_.frame(stop.focus).stack(), debugger_.runtimes);
  FindingReport report = describe_finding(debugger_, stop.focus, *stop.finding);
  report.findings.push_back(stop.finding);
  const std::string lines = lines_of(report);
  const std::size_t index =
      lines.empty() ? reports_.size() : by_lines_.emplace(lines, reports_.size()).first->second;
  if (index == reports_.size()) {
    reports_.emplace_back();
  } else if (reports_[index].findings.front()->generation == stop.finding->generation) {
    reports_[index].findings.push_back(stop.finding);
    return false;
  }
  report.number = static_cast<int>(index) + 1;
  reports_[index] = std::move(report);
  return true;
}

}  // namespace lanedb
