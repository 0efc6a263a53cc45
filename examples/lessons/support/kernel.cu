#include "support/job.hpp"

#include <sluice/error.hpp>

namespace course {
namespace {

struct WorkOnItem {
  Work work;
  Value* out;
  const Value* in;

  SLUICE_FN void operator()(std::uint64_t i) const { out[i] = work(in[i]); }
};

}  // namespace

sluice::Kernel Job::kernel(Values out, Values in) const {
  if (out.size() != in.size()) {
    throw sluice::InputError("the kernel has " + std::to_string(in.size()) +
                             " items to read but room for " + std::to_string(out.size()) +
                             "; pass ranges of one size");
  }
  return sluice::each("work", in.size(), WorkOnItem{work, out.data(), in.data()},
                      {sluice::reads(in), sluice::writes(out)},
                      {.operations = cost.operations * static_cast<double>(in.size())});
}

}  // namespace course
