#include <sluice/pipeline/team.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <string_view>

#include <sluice/error.hpp>

namespace sluice {
namespace {

/// The first byte of what a rank sends. Any error is reported in preference to a cancellation,
/// since the error may have caused it.
enum Outcome : char { done, cancelled, error, bad_input, device_error, out_of_memory, device_lost };

std::string message(Outcome outcome, std::string_view text = {}) {
  return std::string(1, outcome).append(text);
}

std::string attempt(const std::function<std::string()>& part) {
  try {
    return message(done, part());
  } catch (const Cancelled& failure) {
    return message(cancelled, failure.what());
  } catch (const InputError& failure) {
    return message(bad_input, failure.what());
  } catch (const OutOfMemory& failure) {
    return message(out_of_memory, failure.what());
  } catch (const DeviceLost& failure) {
    return message(device_lost, failure.what());
  } catch (const DeviceError& failure) {
    return message(device_error, failure.what());
  } catch (const std::bad_alloc&) {
    return message(error, "the host is out of memory; free some, or use less data");
  } catch (const std::exception& failure) {
    return message(error, failure.what());
  } catch (...) {
    return message(error, "it threw something that is not a std::exception");
  }
}

[[noreturn]] void raise(char outcome, const std::string& text) {
  // clang-format off
  switch (outcome) {
    case cancelled: throw Cancelled();
    case bad_input: throw InputError(text);
    case out_of_memory: throw OutOfMemory(text);
    case device_lost: throw DeviceLost(text);
    case device_error: throw DeviceError(text);
    default: throw Error(text);
  }
  // clang-format on
}

}  // namespace

std::vector<std::string> Team::gather(const std::function<std::string()>& part) {
  agreed_.clear();
  const std::string mine = attempt(part);
  // If the error came from a gather nested in `part`, every rank has it already and is throwing it
  // too, so no exchange is needed.
  if (mine[0] != done && !agreed_.empty() && mine.find(agreed_, 1) != std::string::npos)
    raise(mine[0], mine.substr(1));

  agreed_.clear();
  std::vector<std::string> all = exchange(mine, mine[0] != done);
  const auto worst = std::ranges::max_element(
      all, {}, [](const auto& one) { return std::min<char>(one[0], error); });
  if ((*worst)[0] != done) {
    agreed_ = worst->substr(1);
    if ((*worst)[0] != cancelled && std::ranges::count(all, *worst) != std::ssize(all))
      agreed_ = fmt::format("rank {}: {}", worst - all.begin(), agreed_);
    if (agreed_.empty()) agreed_ = "every rank failed, with no message";
    raise((*worst)[0], agreed_);
  }
  for (std::string& one : all) one.erase(0, 1);
  return all;
}

void Team::together(const std::function<void()>& part) {
  gather([&] {
    part();
    return std::string();
  });
}

}  // namespace sluice
