// lanedb-fuzz TARGET [libFuzzer's arguments], lanedb-fuzz --list, or lanedb-fuzz --seeds FOLDER.
#include <sanitizer/common_interface_defs.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "frontends/cli/interpreter/input.h"
#include "fuzz/mutator.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace lanedb::fuzz {
namespace {

const FuzzTarget* chosen = nullptr;

const FuzzTargets& all_targets() {
  static const FuzzTargets all = [] {
    FuzzTargets targets;
    for (const auto add : {add_language_targets, add_editor_targets, add_dwarf_targets, add_spirv_targets,
                           add_numba_targets, add_arena_target})
      add(targets);
    return targets;
  }();
  return all;
}

void write_seeds(const std::filesystem::path& folder) {
  for (const FuzzTarget& target : all_targets()) {
    std::filesystem::create_directories(folder / target.name);
    int number = 0;
    for (const std::string& seed : target.seeds())
      std::ofstream(folder / target.name / fmt::format("seed-{}", ++number)) << seed;
  }
}

// A user may ask for work without end, such as `x/2000000000x`. That is a hang only if Ctrl-C does not end
// it, so this presses Ctrl-C after each half second of work.
void set_interrupting(bool is_on) {
  const timeval period = {0, is_on ? 500'000 : 0};
  const itimerval timer = {period, period};
  setitimer(ITIMER_PROF, &timer, nullptr);
  take_interrupt();
}

void initialize(int& count, char**& words) {
  const std::string first = count > 1 ? words[1] : "";
  if (first == "--seeds" && count == 3) {
    write_seeds(words[2]);
    std::exit(0);
  }
  for (const FuzzTarget& target : all_targets()) {
    if (first == "--list") fmt::print("{}\n", target.name);
    if (first == target.name) chosen = &target;
  }
  if (first == "--list") std::exit(0);
  if (chosen == nullptr) {
    fmt::print(stderr, "Usage: lanedb-fuzz TARGET [FLAG | FILE | FOLDER]... | --list | --seeds FOLDER\n");
    std::exit(2);
  }
  // The editors' servers take over the standard streams, so libFuzzer must report on copies. With this many
  // edges, its entropic schedule would cost ten times as much as the targets.
  static std::vector<std::string> arguments = {
      words[0],          "-close_fd_mask=3", "-entropic=0",          "-print_funcs=0",
      "-detect_leaks=0", "-timeout=60",      "-malloc_limit_mb=256", "-rss_limit_mb=4096"};
  for (const std::string word : std::span(words + 2, words + count))
    arguments.push_back(word.starts_with('-') ? word : std::filesystem::absolute(word).string());
  static std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  words = pointers.data();

  std::filesystem::current_path(FUZZ_BUILD "/scratch");
  setenv("HOME", FUZZ_BUILD "/scratch", 1);
  unsetenv("DEBUGINFOD_URLS");
  std::signal(SIGPROF, [](int) { request_interrupt(); });
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  __sanitizer_report_error_summary(fmt::format("FINDING: {}", promise).c_str());
  std::abort();
}

void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
}

std::string sample_path(std::string_view name) {
  return fmt::format("{}/samples/{}", FUZZ_BUILD, name);
}

std::string sample(std::string_view name) {
  return cli::read_text_file(sample_path(name));
}

std::vector<std::string> seed_paragraphs(std::string_view name) {
  const std::string text = cli::read_text_file(fmt::format("{}/seeds/{}.txt", FUZZ_SOURCE, name));
  std::vector<std::string> paragraphs(1);
  for (const std::string_view line : split(trim(text), '\n')) {
    if (line.empty())
      paragraphs.emplace_back();
    else
      paragraphs.back().append(line) += '\n';
  }
  return paragraphs;
}

std::vector<std::string> seed_lines(std::string_view name) {
  const std::string text = join(seed_paragraphs(name), "");
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace lanedb::fuzz

extern "C" {

// Types and debug information are kept for good, on purpose.
__attribute__((visibility("default"))) const char* __asan_default_options() {
  return "detect_leaks=0:malloc_context_size=8:quarantine_size_mb=32";
}

int LLVMFuzzerInitialize(int* count, char*** words) {
  lanedb::fuzz::initialize(*count, *words);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanedb::fuzz;
  set_interrupting(true);
  try {
    chosen->run(std::string(data, data + size));
  } catch (const lanedb::Error&) {
    // Refusing an input is an answer. Any other exception is left to abort, with the stack that threw it.
  }
  set_interrupting(false);
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  static lanedb::fuzz::Mutator mutator(*lanedb::fuzz::chosen);
  std::string input(data, data + size);
  if (!mutator.mutate(input, seed)) return LLVMFuzzerMutate(data, size, most);
  return input.copy(reinterpret_cast<char*>(data), most);
}
}
