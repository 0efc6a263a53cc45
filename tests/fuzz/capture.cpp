#include <sstream>

#include <sluice/report/capture.hpp>
#include <sluice/report/perfetto.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  std::istringstream in{std::string(input)};
  const CaptureDiagnosis result = diagnose(Capture::read(in, "input"));
  std::ostringstream out;
  out << result;
  require(out.view().find('\x1b') == std::string_view::npos);
  write_json(out, result);
  const Page page = page_of(result);
  write_html(out, page);
  write_perfetto(out, page.traces);
}
