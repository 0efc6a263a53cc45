#pragma once

#include "command/console.hpp"
#include "command/request.hpp"

namespace sluice::command {

void list(const Tool& tool, std::ostream& out);
void info(const Tool& tool, const Request& request, Console& console);
void plan(const Request& request, const Call& call);
/// Returns the exit status.
int diagnose(const Request& request, Console& console);
// These two report a wrong result in full, and then throw `Error`.
void bench(const Request& request, const Call& call, unsigned width);
void sweep(const Request& request, const Call& call);

}  // namespace sluice::command
