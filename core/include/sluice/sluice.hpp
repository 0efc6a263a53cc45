#pragma once

// All of the library. The command line is apart, in <sluice/command/command.hpp>.
//
// These hold for every header:
// - What is in `detail` is not public, nor is a member whose declaration names it.
// - A call copies what it needs of its arguments, unless it says that it borrows them.
// - Any call that reaches a device may throw `DeviceError`, and any may throw `std::bad_alloc`.
//   Destructors never throw.
// - In a struct of options, every field has a default, and new fields come last.

#include <sluice/capture/capture.hpp>
#include <sluice/device/buffer.hpp>
#include <sluice/device/info.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>
#include <sluice/graph/float16.hpp>
#include <sluice/graph/parallel.hpp>
#include <sluice/graph/stop.hpp>
#include <sluice/graph/task_graph.hpp>
#include <sluice/graph/temporary_file.hpp>
#include <sluice/log.hpp>
#include <sluice/measure/capture_diagnosis.hpp>
#include <sluice/measure/compare.hpp>
#include <sluice/measure/diagnosis.hpp>
#include <sluice/measure/sweep.hpp>
#include <sluice/model/probe.hpp>
#include <sluice/model/profile.hpp>
#include <sluice/model/simulate.hpp>
#include <sluice/note.hpp>
#include <sluice/pipeline/appearance.hpp>
#include <sluice/pipeline/chain.hpp>
#include <sluice/pipeline/each.hpp>
#include <sluice/pipeline/kept.hpp>
#include <sluice/pipeline/pipeline.hpp>
#include <sluice/pipeline/program.hpp>
#include <sluice/pipeline/runtime.hpp>
#include <sluice/pipeline/team.hpp>
#include <sluice/report/capture.hpp>
#include <sluice/report/comparison.hpp>
#include <sluice/report/diagnosis.hpp>
#include <sluice/report/dot.hpp>
#include <sluice/report/page.hpp>
#include <sluice/report/perfetto.hpp>
#include <sluice/report/plan.hpp>
#include <sluice/report/races.hpp>
#include <sluice/report/sweep.hpp>
#include <sluice/report/timeline.hpp>
#include <sluice/trace/order.hpp>
#include <sluice/trace/races.hpp>
#include <sluice/units.hpp>
