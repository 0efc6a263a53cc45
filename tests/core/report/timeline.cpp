#include <sluice/report/timeline.hpp>

#include <cmath>

#include "core/report/samples.hpp"
#include "support/checks.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

/// 48 cells wide.
std::string text(const Trace& trace, TimelineOptions options = {}) {
  options.columns = 69;
  return written([&](auto& out) { out << Timeline{trace, options}; });
}

std::string svg(const std::vector<Timeline>& timelines) {
  return written([&](auto& out) { write_svg(out, timelines); });
}

void check_has(const std::string& whole, std::string_view part) {
  CHECK_MESSAGE(whole.find(part) != std::string::npos, whole, "  lacks  ", part);
}

}  // namespace

TEST_CASE("the terminal shows rows, chunks, an axis and a legend") {
  CHECK(text(overlapped(4), {.title = "overlap"}) == R"(overlap: 6.00 ms, simulated for h200
upload        |0>>>>>>>1>>>>>>>2>>>>>>>3>>>>>>>                |  67%
compute       |        0#######1#######2#######3#######        |  67%
download      |                0<<<<<<<1<<<<<<<2<<<<<<<3<<<<<<<|  67%
              +----------------+---------------+---------------+ busy
              0              2 ms            4 ms            6 ms
              > upload  # kernel  < download  0-9 chunk
)");
}

TEST_CASE("a race is marked in the terminal and framed in a picture") {
  const Trace trace = in_turn(4);
  const auto id_of = [&](Operation::Kind kind) {
    return static_cast<OperationId>(std::ranges::find(trace.operations, kind, &Operation::kind) -
                                    trace.operations.begin());
  };
  const TimelineOptions options{.by = By::engine,
                                .races = {{.earlier = {.id = id_of(Operation::Kind::upload)},
                                           .later = {.id = id_of(Operation::Kind::kernel)}}}};
  check_has(text(trace, options),
            "compute       |                ########!#######                |");
  check_has(text(trace, options), "! races");
  const std::string picture = svg({{trace, options}});
  const std::size_t first = picture.find(R"(class="race")");
  CHECK(first < picture.rfind(R"(class="race")"));
  CHECK(svg({{trace}}).find(R"(class="race")") == std::string::npos);
}

TEST_CASE("rows by engine split a stream") {
  const auto drawn = text(in_turn(4), {.by = By::engine});
  check_has(drawn,
            "upload        |>>>>>>>>>>>>>>>>                                |  33%\n"
            "compute       |                ################                |  33%\n"
            "download      |                                <<<<<<<<<<<<<<<<|  33%\n");
}

TEST_CASE("a span puts timelines on one axis") {
  check_has(text(overlapped(4), {.span_ms = 12}),
            "|0>>>1>>>2>>>3>>>                                |  67%");
  const auto cut = text(in_turn(4), {.span_ms = 4});
  check_has(cut, '|' + std::string(48, '>') + '|');
  check_has(cut, "beyond the axis");
}

TEST_CASE("the axis starts with the first operation") {
  Trace late = in_turn(4);
  for (Operation& operation : late.operations) {
    operation.time = {operation.time.start + 100, operation.time.end + 100};
  }
  CHECK(text(late) == text(in_turn(4)));
}

TEST_CASE("workers, devices and a blocked host each get their row") {
  check_has(text(mixed()),
            "host          |---------------------   ------------------------|   0%\n"
            "workers       |==================                              |  38%\n"
            "gpu0 stream   |>>>>>>>>>>>>>>>>>>>>>>>>########################| 100%\n"
            "gpu1 stream   |                  >>>>>>>>>>>>                  |  25%\n");
  const auto engines = text(mixed(), {.by = By::engine});
  for (const auto* row : {"staging  ", "gpu0 upload ", "gpu0 compute ", "gpu1 upload "})
    check_has(engines, row);
}

TEST_CASE("a captured program's threads, host functions and kernels side by side are drawn") {
  Trace trace = captured_program();
  check_has(text(trace, {.by = By::engine}),
            "h200\n"
            "thread 2      |--------                ------------------------|   0%\n"
            "host work     |                                hhhhhhhh        |  17%\n"
            "upload        |>>>>>>>>>>>>>>>>                                |  33%\n"
            "compute       |################################################| 100%\n");
  check_has(text(trace), "c             |                ################hhhhhhhh        |  50%");

  trace.operations.back().by_planner = true;
  check_has(text(trace), "thread 2      |--------" + std::string(40, ' ') + '|');
  trace.operations[4].issuer = 9;
  check_error([&] { text(trace); }, {"operation 4", "issued by lane 9"});
}

TEST_CASE("a picture keeps a chunk's number apart from one in a name") {
  Trace trace = overlapped(1);
  trace.operations.back().name = "output 0";
  check_has(svg({{trace}}), ">output 0, chunk 0<");
}

TEST_CASE("brief work neither vanishes nor looks busy") {
  Trace trace = in_turn(4);
  trace.operations[1].time = {4, 4.01};
  trace.operations[2].time = {4.01, 12};
  check_has(text(trace), ">>#<<");
  const auto engines = text(trace, {.by = By::engine});
  check_has(engines, "compute       |                .                               |   0%");
  check_has(engines, ". brief work");
}

TEST_CASE("a row of many small operations is as full as it was busy") {
  Trace trace = streams({"stream"});
  for (int i = 0; i < 4800; ++i) {
    const double t = i;
    add(trace, {.kind = Kind::upload, .lane = 1, .time = {t, t + 0.5}});
    add(trace, {.kind = Kind::kernel, .lane = 1, .time = {t + 0.5, t + 0.75}});
  }
  const auto drawn = text(trace);
  const auto row = drawn.substr(drawn.find('|') + 1, 48);
  CHECK(occurrences(row, ">") == 24);
  CHECK(occurrences(row, "#") == 12);
  CHECK(occurrences(row, ".") == 12);
}

TEST_CASE("neighbours of one kind are parted") {
  Trace trace = in_turn(4);
  trace.operations[1].kind = Kind::upload;
  check_has(text(trace), ">>>|>>>");
}

TEST_CASE("a timeline says where its times are from, and what it lacks") {
  Trace trace = in_turn(1);
  check_has(svg({{trace}}), ">simulated for h200<");
  trace.times = Trace::Times::measured;
  trace.device = "NVIDIA T4";
  trace.dropped = 7;
  for (const auto& drawn : {text(trace), svg({{trace}})}) {
    check_has(drawn, "measured on NVIDIA T4");
    check_has(drawn, "lacks the last 7 operations");
    CHECK(occurrences(drawn, "simulated") == 0);
  }
}

TEST_CASE("empty and instant traces are drawn") {
  check_has(text(streams({})), "nothing ran");
  for (const auto& drawn : {text(in_turn(0)), svg({{in_turn(0)}}), svg({{streams({})}}), svg({})}) {
    CHECK(occurrences(drawn, "nan") + occurrences(drawn, "inf") == 0);
  }
}

TEST_CASE("what cannot be drawn is refused before anything is written") {
  std::ostringstream out;
  Trace trace = in_turn(1);
  check_error([&] { out << Timeline{trace, {.columns = 10}}; }, {"10 columns", "40 to 1000"});
  check_error([&] { out << Timeline{trace, {.span_ms = -1}}; }, {"-1 ms", "span_ms"});
  trace.operations[2].time.end = std::nan("");
  check_error([&] { out << Timeline{trace}; }, {"operation 2", "nan"});
  trace.operations[1].lane = 9;
  check_error([&] { out << Timeline{trace}; }, {"operation 1", "lane 9"});
  trace.times = Trace::Times::none;
  check_error([&] { write_svg(out, Timeline{trace}); }, {"no times", "simulate"});
  CHECK(out.str().empty());
}

TEST_CASE("hostile names add no line, control character or element") {
  const Trace trace = hostile_trace();
  const auto drawn = text(trace, {.title = hostile});
  CHECK(occurrences(drawn, "\n") == occurrences(text(overlapped(2)), "\n"));
  CHECK(drawn.find_first_of("\x1b\xff") == std::string::npos);
  const auto picture = svg({{trace, {.title = hostile}}});
  CHECK(picture.find_first_of("\x1b\xff") == std::string::npos);
  CHECK(occurrences(picture, "script>") + occurrences(picture, "<img") == 0);
}

TEST_CASE("a picture's timelines share the longest axis") {
  const auto picture = svg({{in_turn(4)}, {overlapped(4)}});
  // The axis is 690 pixels for 12 ms, and each bar leaves a gap of one.
  CHECK(occurrences(picture, R"(width="229.0")") == 3);
  CHECK(occurrences(picture, R"(width="56.5")") == 12);
  check_has(picture, ">blur 3<");
}

TEST_CASE("a picture's size does not grow with the trace") {
  const auto size = svg({{overlapped(3'000)}}).size();
  CHECK(size < 50'000);
  CHECK(svg({{overlapped(30'000)}}).size() < size + 1'000);
}
