#include "device/stop_scope.hpp"

#include <utility>

#include <sluice/device/stoppable.hpp>

namespace sluice::detail {
namespace {

thread_local std::stop_token current_token;

}  // namespace

const std::stop_token& thread_stop_token() { return current_token; }

StopScope::StopScope(std::stop_token token)
    : before_(std::exchange(current_token, std::move(token))) {}

StopScope::~StopScope() { current_token = std::move(before_); }

}  // namespace sluice::detail
