#include "frontends/cli/check/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace lanedb::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr char kRootName[] = "SRCROOT";

std::string percent_encoded(std::string_view path) {
  std::string text;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || contains("/-._~", {&letter, 1});
    text += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return text;
}

Json artifact_of(const std::string& path, const std::string& folder) {
  if (path.starts_with(folder))
    return {{"uri", percent_encoded(path.substr(folder.size()))}, {"uriBaseId", kRootName}};
  return {{"uri", (path.starts_with('/') ? "file://" : "") + percent_encoded(path)}};
}

Json location_of(const HostSite& site, const std::string& folder) {
  Json location = Json::object();
  if (site.line > 0) {
    Json region{{"startLine", site.line}};
    if (site.column > 0) region["startColumn"] = site.column;
    location["physicalLocation"] = {{"artifactLocation", artifact_of(site.path, folder)}, {"region", region}};
  }
  if (!site.function.empty())
    location["logicalLocations"] =
        Json::array({{{"fullyQualifiedName", site.function}, {"kind", "function"}}});
  return location;
}

// Brackets would begin a link, and braces a placeholder.
Json message_of(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '[' || letter == ']') escaped += '\\';
    if (letter == '{' || letter == '}') escaped += letter;
    escaped += letter;
  }
  return {{"text", escaped}};
}

std::string rule_of(const FindingReport& report) {
  std::string rule;
  for (const char letter : report.title)
    rule += letter == ' ' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return rule;
}

Json result_of(const FindingReport& report, std::size_t rule_index, const std::string& folder) {
  std::string text = fmt::format("{}: {}", report.title, report.message);
  Json related = Json::array();
  for (const FindingNote& note : report.notes) {
    text += "; " + note.text;
    if (!note.site) continue;
    text += (note.site->line != 0 ? " at " : " in ") + site_text(*note.site);
    Json location = location_of(*note.site, folder);
    location["id"] = related.size();
    location["message"] = message_of(note.text + " here");
    related.push_back(std::move(location));
  }
  return {{"ruleId", rule_of(report)},
          {"ruleIndex", rule_index},
          {"level", "error"},
          {"message", message_of(text + '.')},
          {"locations", Json::array({location_of(report.site, folder)})},
          {"relatedLocations", related},
          {"occurrenceCount", std::max<std::uint64_t>(report.count(), 1)}};
}

}  // namespace

std::string sarif_text(const CheckOutcome& outcome, const std::string& root) {
  const std::string folder = root.ends_with('/') ? root : root + '/';
  Json rules = Json::array();
  Json results = Json::array();
  for (const FindingReport& report : outcome.reports) {
    const Json rule{{"id", rule_of(report)}, {"shortDescription", message_of(report.title)}};
    const auto index = static_cast<std::size_t>(std::find(rules.begin(), rules.end(), rule) - rules.begin());
    if (index == rules.size()) rules.push_back(rule);
    results.push_back(result_of(report, index, folder));
  }
  Json notifications = Json::array();
  for (const std::string& problem : outcome.problems)
    notifications.push_back({{"level", "error"}, {"message", message_of(problem)}});
  const Json run{{"tool", {{"driver", {{"name", "lanedb"}, {"version", LANEDB_VERSION}, {"rules", rules}}}}},
                 {"invocations", Json::array({{{"executionSuccessful", outcome.problems.empty()},
                                               {"toolExecutionNotifications", notifications}}})},
                 {"originalUriBaseIds", {{kRootName, {{"uri", "file://" + percent_encoded(folder)}}}}},
                 {"results", results}};
  const Json log{
      {"$schema",
       "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", Json::array({run})}};
  return log.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace lanedb::cli
