#pragma once

#include <gtest/gtest.h>

#include "symbols/location_spec.h"

namespace lanedb {

// tests/programs/cuda/kernels.cu, compiled by nvcc and placed in memory as the driver would.
class CompiledKernels : public testing::Test {
 protected:
  // Skips the test where there is no nvcc.
  void SetUp() override;
  // The first address of the line that is marked `@marker`.
  Pc line(const std::string& marker) const;

  std::shared_ptr<const Bytes> image_;
  std::unique_ptr<Module> module_;
};

}  // namespace lanedb
