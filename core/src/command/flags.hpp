#pragma once

// The verbs, and the flags that all programs share.

#include <string_view>

#include "command/request.hpp"

namespace sluice::command {

struct VerbName {
  Verb verb;
  std::string_view name;
  const char* usage;
  const char* help;
};

inline constexpr VerbName all_verbs[] = {
    {Verb::list, "list", "", "the pipelines"},
    {Verb::info, "info", "", "the device, its link, and set-up problems"},
    {Verb::run, "run", "PIPELINE INPUT... [-o OUTPUT]", "do the job on files"},
    {Verb::bench, "bench", "PIPELINE [INPUT... | --size 1GiB]",
     "baselines against overlap, verified"},
    {Verb::sweep, "sweep", "PIPELINE [INPUT... | --size 1GiB]", "chunk size by stream count"},
    {Verb::plan, "plan", "PIPELINE [INPUT... | --size 1GiB]", "what would run, and its memory"},
    {Verb::diagnose, "diagnose", "-- PROGRAM [ARGUMENT...] | CAPTURE",
     "why any CUDA program does not overlap"},
};

constexpr unsigned bit(Verb verb) { return 1U << static_cast<unsigned>(verb); }

constexpr unsigned timing_verbs = bit(Verb::bench) | bit(Verb::sweep);
constexpr unsigned job_verbs = timing_verbs | bit(Verb::run) | bit(Verb::plan);
constexpr unsigned single_verbs = job_verbs & ~bit(Verb::sweep);
constexpr unsigned device_verbs = job_verbs | bit(Verb::info);

struct Flag {
  std::string_view name;
  /// What the help calls its value. Empty if it takes none.
  std::string_view value;
  unsigned verbs;
  const char* help;
};

// clang-format off
inline constexpr Flag all_flags[] = {
    {"--each", "", bit(Verb::run), "do the job for each INPUT, or each file of a folder; -o 'DIR/{}.png' or -o DIR/ names the outputs"},
    {"--keep-going", "", bit(Verb::run), "with --each: name a bad file, and do the others"},
    {"--size", "SIZE", timing_verbs | bit(Verb::plan), "of each generated input (default 256MiB; 16MiB on cpu)"},
    {"--dtype", "TYPE", job_verbs, "of raw files and generated inputs: uint8 ... float64"},
    {"--shape", "N,N,...", job_verbs, "of raw files and generated inputs"},

    {"--backend", "cuda|cpu", device_verbs | bit(Verb::list), "default: $SLUICE_BACKEND; else cuda, or cpu where there is no GPU"},
    {"--devices", "all|N,N,...", device_verbs, "the GPUs to use (default: one)"},
    {"--profile", "NAME|FILE", device_verbs, "for the automatic schedule and the timing model: h200, t4, one-engine, single-queue"},
    {"--profile", "NAME|FILE", bit(Verb::diagnose), "the link's rates (default: measured for 2 s once the program has ended)"},
    {"--threads", "N", job_verbs, "workers for staging and host stages (default: about one a core)"},
    {"--shuffle", "SEED", job_verbs, "cpu backend: run in a random legal order"},

    {"--schedule", "NAME", single_verbs, "auto, sync, depth-first, breadth-first, engines or zero-copy"},
    {"--schedule", "NAME", bit(Verb::sweep), "of the columns: depth-first (or auto) or breadth-first"},
    {"--chunk", "ITEMS", single_verbs, "items in a chunk; an array's items are its first axis"},
    {"--streams", "N", single_verbs, "streams for kernels (default: the depth; 1 or 2 under engines)"},
    {"--depth", "N", single_verbs, "chunks in flight"},
    {"--chunk", "ITEMS,...", bit(Verb::sweep), "the rows (default: sizes that make 4 to 1024 chunks)"},
    {"--streams", "N,...", bit(Verb::sweep), "the columns (default 1,2,4,8)"},
    {"--steps-per-pass", "N", job_verbs, "of a job that iterates: the steps that a chunk takes on each visit"},
    {"--pack", "auto|on|off", job_verbs, "send ordinary memory and files over the link in fewer bytes, losslessly"},
    {"--cuda-graph", "auto|on|off", job_verbs, "launch a plan that is run again as one CUDA Graph"},
    {"--device-memory", "SIZE", job_verbs, "the budget on each device, for slots and kept arrays together"},
    {"--pinned-memory", "SIZE", job_verbs, "the budget of pinned memory"},
    {"--load-schedule", "FILE", single_verbs, "start from a saved schedule"},
    {"--save-schedule", "FILE", bit(Verb::sweep), "save the best schedule"},
    {"--save-schedule", "FILE", bit(Verb::plan), "save the schedule with its choices filled in"},

    {"--repeat", "N", timing_verbs, "timed runs of each (default: about two seconds' worth)"},
    {"--skip-reference", "", timing_verbs, "check against the baseline, not the CPU reference"},
    {"--pageable", "", bit(Verb::sweep), "from ordinary memory, not pinned"},
    {"--timeline", "engine|stream|none", bit(Verb::bench), "the timeline's rows (default engine)"},
    {"--json", "FILE", timing_verbs | bit(Verb::diagnose), "the results as JSON"},
    {"--csv", "FILE", bit(Verb::sweep), "the results as CSV"},
    {"--html", "FILE", timing_verbs | bit(Verb::diagnose), "the results as a page that needs no network"},
    {"--trace", "FILE", bit(Verb::bench) | bit(Verb::diagnose), "the traces, for ui.perfetto.dev"},
    {"--svg", "FILE", bit(Verb::bench), "the timelines, as a picture"},
    {"--dot", "FILE", bit(Verb::plan), "run the first tasks, and draw them for Graphviz"},
    {"--save", "FILE", bit(Verb::info), "save the device's profile, for --profile"},
    {"--save", "FILE", bit(Verb::diagnose), "save the capture, to diagnose it again on any machine"},
    {"--strict", "", bit(Verb::diagnose), "end with status 1 if there is a certain race"},
};
// clang-format on

}  // namespace sluice::command
