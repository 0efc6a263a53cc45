#pragma once

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

struct KmeansOptions {
  Count clusters = 16;
  Count iterations = 20;
};

/// The centres that Lloyd's method finds from the first rows, in exactly that many rounds. A point
/// that is as near to two centres goes to the first, and a cluster with no points keeps its centre.
/// Throws `InputError` unless `points` is float32 with 2 axes and has a row for each cluster.
Program kmeans_program(const Array& points, const KmeansOptions& options = {});

void kmeans_reference(const Array& points, const KmeansOptions& options, const Ports& ports);

command::Entry kmeans_entry();

}  // namespace sluice::pipelines
