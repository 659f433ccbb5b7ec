#pragma once

namespace lanedb {
struct Stop;
}

namespace lanedb::cli {

// Lets a protocol follow the program, whichever command moves it.
class RunListener {
 public:
  virtual ~RunListener() = default;

  // `is_call` if it runs only for a call in an expression, which has no stop unless it fails.
  virtual void on_resume(bool is_call) = 0;
  // The program has just stopped. Returns whether the console should say so.
  virtual bool on_arrival(const Stop& stop) = 0;
  // After the console's report. Of the steps of a count, only the last comes here.
  virtual void on_stop(const Stop& stop) = 0;
};

}  // namespace lanedb::cli
