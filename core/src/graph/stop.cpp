#include <sluice/graph/stop.hpp>

#include <utility>

#include "graph/stop_scope.hpp"

namespace sluice {
namespace {

thread_local std::stop_token current;

}  // namespace

std::stop_token task_stop_token() { return current; }

detail::StopScope::StopScope(std::stop_token token)
    : before_(std::exchange(current, std::move(token))) {}

detail::StopScope::~StopScope() { current = std::move(before_); }

}  // namespace sluice
