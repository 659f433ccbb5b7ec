#include "frontends/cli/check/unattended.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <functional>

#include "base/error.h"
#include "base/scope_exit.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "debugger/findings.h"
#include "debugger/sources.h"
#include "frontends/cli/check/sarif.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/view/session.h"
#include "stack/stack.h"

namespace lanedb::cli {
namespace {

constexpr char kUnfinished[] = "the run did not end";

// As a compiler names a place: by a path that leads there from the current folder.
std::string position_text(const HostSite& site) {
  if (site.line == 0) return site.function;
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored).string() + '/';
  const std::string file = site.path.starts_with(here) ? site.path.substr(here.size()) : site.path;
  return fmt::format("{}:{}{}", file, site.line, site.column > 0 ? fmt::format(":{}", site.column) : "");
}

class UnattendedRun final : private Observer {
 public:
  // `keep` is given what has been found so far, now and then, in case lanedb is killed.
  UnattendedRun(Session& session, std::function<void(const CheckOutcome&)> keep)
      : console_(session.console),
        debugger_(session.debugger),
        execution_(session.debugger.execution()),
        keep_(std::move(keep)) {}

  CheckOutcome run() {
    Observer& usual = debugger_.observer();
    debugger_.set_observer(this);
    const ScopeExit restore([&] { debugger_.set_observer(&usual); });
    try {
      execution_.control().options.history_limit = 0;
      execution_.launch();
      pass_job_signals_to(debugger_.host().target()->info().pid);
      Stop stop = execution_.run();
      while (goes_on_from(stop)) stop = execution_.resume();
      if (!has_run_kernel_)
        outcome_.problems.emplace_back("no kernel ran on the virtual GPU, so nothing was checked");
    } catch (const Error& error) {
      outcome_.problems.emplace_back(error.what());
    }
    const std::vector<FindingReport>& found = execution_.findings().all();
    outcome_.reports.insert(outcome_.reports.begin(), found.begin(), found.end());
    return std::move(outcome_);
  }

 private:
  void on_resume() override { console_.flush(); }
  void on_warning(const std::string& message) override { console_.warning(message); }
  void on_dprintf(const std::string& text) override { console_.write_raw(text); }
  void on_device(int inferior, const std::string& /*notice*/) override {
    Target& device = *debugger_.find_inferior(inferior)->target();
    if (device.checks() != nullptr)
      has_run_kernel_ = true;
    else
      outcome_.problems.push_back(fmt::format("kernels on {} cannot be checked", device.info().device->name));
  }

  bool goes_on_from(const Stop& stop) {
    if (stop.reason == Stop::Reason::Exited) {
      note_exit(stop.exit);
      return false;
    }
    if (stop.reason == Stop::Reason::Interrupted || stop.signal.signal == SIGINT)
      throw Error(ErrorKind::Interrupted, "the run was interrupted");
    if (stop.reason == Stop::Reason::Finding) {
      keep_findings();
      print(execution_.findings().report_of(stop));
    }
    if (stop.reason != Stop::Reason::Signal) return true;
    if (stop.focus.inferior != 1) {
      print(outcome_.reports.emplace_back(describe_fault(stop)));
    } else {
      last_signal_site_ = user_site(stop.focus);
      execution_.set_signal(stop.signal.signal);
    }
    return true;
  }

  // Less often as they grow, since each time writes them all.
  void keep_findings() {
    const std::vector<FindingReport>& found = execution_.findings().all();
    if (found.size() <= kept_ + kept_ / 16) return;
    kept_ = found.size();
    keep_({.reports = found, .problems = {kUnfinished}});
  }

  void note_exit(const Exited& exit) {
    if (exit.signal != 0)
      outcome_.problems.push_back(
          fmt::format("the program was ended by {}{}", signal_name(exit.signal),
                      last_signal_site_.line != 0 ? " at " + position_text(last_signal_site_) : ""));
    else if (exit.code != 0)
      outcome_.problems.push_back(fmt::format("the program exited with status {}", exit.code));
  }

  HostSite user_site(const Focus& focus) const {
    std::string outermost = "??";
    for (const Frame* frame = debugger_.find_frame(focus); frame != nullptr; frame = frame->caller()) {
      if (std::optional<HostSite> site = user_site_at(debugger_.runtimes, frame->place())) return *site;
      outermost = debugger_.runtimes.frame_name(*frame);
    }
    return {outermost};
  }

  FindingReport describe_fault(const Stop& stop) const {
    std::string detail =
        stop.signal.detail.empty() ? signal_description(stop.signal.signal) : stop.signal.detail;
    if (detail.ends_with('.')) detail.pop_back();
    detail[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(detail[0])));
    const Frame& frame = debugger_.frame(stop.focus);
    if (const std::optional<WorkItem> item = debugger_.runtimes.work_item(frame).item)
      detail += ", in work-item " + debugger_.runtimes.describe(frame, *item);
    return {.title = "kernel fault", .message = detail, .site = user_site(stop.focus)};
  }

  void print(const FindingReport& report) {
    print_at(report.site, fmt::format("error: {}: {}", report.title, report.message));
    for (const FindingNote& note : report.notes) {
      if (note.site)
        print_at(*note.site,
                 fmt::format("note: {}{}", note.text, note.site->line != 0 ? " here" : " in this function"));
      else
        console_.error(fmt::format("{}: note: {}", position_text(report.site), note.text));
    }
  }

  void print_at(const HostSite& site, const std::string& text) {
    console_.error(fmt::format("{}: {}", position_text(site), text));
    if (site.line == 0) return;
    try {
      const std::shared_ptr<const SourceText> source =
          debugger_.sources().text({site.file, site.path, site.text});
      if (site.line > std::ssize(source->lines)) return;
      const std::string& line = source->lines[site.line - 1];
      console_.error(fmt::format("{:5} | {}", site.line, line));
      if (site.column < 1 || site.column > std::ssize(line)) return;
      std::string indent = line.substr(0, site.column - 1);
      for (char& letter : indent) letter = letter == '\t' ? '\t' : ' ';
      console_.error(fmt::format("{:5} | {}^", "", indent));
    } catch (const Error&) {
      // The source is not on this machine.
    }
  }

  Console& console_;
  Debugger& debugger_;
  Execution& execution_;
  std::function<void(const CheckOutcome&)> keep_;
  std::size_t kept_ = 0;
  CheckOutcome outcome_;
  HostSite last_signal_site_;
  bool has_run_kernel_ = false;
};

void print_summary(Console& console, const CheckOutcome& outcome) {
  for (const FindingReport& report : outcome.reports)
    if (report.count() > 1)
      console.error(fmt::format("{}: note: this {} happened {} times", position_text(report.site),
                                report.title, report.count()));
  for (const std::string& problem : outcome.problems) console.error("lanedb: error: " + problem);
  const std::size_t count = outcome.reports.size();
  if (count != 0)
    console.error(fmt::format("lanedb: {} finding{}", count, count == 1 ? "" : "s"));
  else if (outcome.problems.empty())
    console.error("lanedb: no findings");
}

bool write_report(Console& console, const std::string& path, const CheckOutcome& outcome) {
  if (path.empty()) return true;
  std::error_code ignored;
  const std::string text = sarif_text(outcome, std::filesystem::current_path(ignored));
  std::FILE* file = std::fopen(path.c_str(), "we");
  const bool is_written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr && std::fclose(file) == 0 && is_written) return true;
  console.error(fmt::format("lanedb: error: cannot write {}: {}", path, std::strerror(errno)));
  return false;
}

bool is_regular(int file) {
  struct stat status {};
  return fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

void choose_unattended_checks(Session& session) {
  CheckSet checks;
  checks.set(Check::Races, true);
  checks.set(Check::Uninitialized, true);
  session.debugger.execution().findings().enable(checks);
}

int run_unattended(Session& session, const std::string& report_path) {
  const int claim = open(report_path.c_str(), O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
  const ScopeExit release([claim] {
    if (claim >= 0) close(claim);
  });
  // Where files cannot be locked, it is taken to be ours.
  if (is_regular(claim) && flock(claim, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    session.console.error(fmt::format(
        "lanedb: error: another lanedb is writing {}. In a job, put %r in the name.", report_path));
    return kNotChecked;
  }
  // This finds a bad path before a long run, and leaves no old report behind if lanedb is killed.
  if (!write_report(session.console, report_path, {.problems = {kUnfinished}})) return kNotChecked;
  const auto keep = [&](const CheckOutcome& so_far) {
    if (is_regular(claim)) write_report(session.console, report_path, so_far);
  };
  const CheckOutcome outcome = UnattendedRun(session, keep).run();
  print_summary(session.console, outcome);
  if (!write_report(session.console, report_path, outcome)) return kNotChecked;
  if (!outcome.reports.empty()) return 1;
  return outcome.problems.empty() ? 0 : kNotChecked;
}

}  // namespace lanedb::cli
