#pragma once

// All of the library. The command line is apart, in <sluice/command/command.hpp>.

#include <sluice/device/buffer.hpp>
#include <sluice/device/info.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/error.hpp>
#include <sluice/graph/stop.hpp>
#include <sluice/graph/task_graph.hpp>
#include <sluice/log.hpp>
#include <sluice/measure/compare.hpp>
#include <sluice/measure/diagnosis.hpp>
#include <sluice/measure/sweep.hpp>
#include <sluice/model/profile.hpp>
#include <sluice/model/simulate.hpp>
#include <sluice/pipeline/files.hpp>
#include <sluice/pipeline/pipeline.hpp>
#include <sluice/pipeline/program.hpp>
#include <sluice/pipeline/runtime.hpp>
#include <sluice/pipeline/team.hpp>
#include <sluice/report/comparison.hpp>
#include <sluice/report/diagnosis.hpp>
#include <sluice/report/dot.hpp>
#include <sluice/report/page.hpp>
#include <sluice/report/perfetto.hpp>
#include <sluice/report/plan.hpp>
#include <sluice/report/races.hpp>
#include <sluice/report/sweep.hpp>
#include <sluice/report/timeline.hpp>
#include <sluice/trace/races.hpp>
#include <sluice/units.hpp>
