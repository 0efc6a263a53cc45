// example_darken_folder FOLDER PATTERN: a kernel of our own on each picture of a folder.

#include <iostream>

#include <sluice/io.hpp>
#include <sluice/sluice.hpp>

// [job]
void darken_corners(sluice::Pipeline& job, const sluice::JobFiles& files) {
  const auto photo = sluice::io::open(files.input);
  const auto in = sluice::io::input<std::uint8_t>(job, photo);
  const auto out = job.channel_like<std::uint8_t>(in);
  const auto samples = static_cast<std::int64_t>(photo.samples_per_pixel());
  const auto rows = static_cast<float>(photo.array.items());
  const auto width = static_cast<float>(job.width(in));
  job.for_each("darken", reads(in), writes(out),
               [=] SLUICE_FN(sluice::Position at, sluice::Rows<const std::uint8_t> from,
                             sluice::Rows<std::uint8_t> to) {
                 const auto row = static_cast<std::int64_t>(to.first()) + at.item;
                 const float y = static_cast<float>(row) / rows - 0.5F;
                 const float x = static_cast<float>(at.column - at.column % samples) / width - 0.5F;
                 const float light = 1 - x * x - y * y;
                 to(at.item, at.column) =
                     static_cast<std::uint8_t>(from(at.item, at.column) * light);
               });
  job.output(out, sluice::io::create(files.outputs[0], photo));
}
// [/job]

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int status = 0;
  // [each]
  const auto is_known = [](const auto& path) { return sluice::io::recognises(path); };
  const auto name_it = [&](const sluice::JobFiles&, const sluice::InputError& error) {
    std::cerr << error.what() << '\n';
    status = 2;
  };
  const sluice::FileList list = sluice::list_files({argv[1]}, {argv[2]}, is_known);
  sluice::Runtime runtime;
  sluice::run_each(runtime, list.jobs, darken_corners, {.keep_going = name_it});
  // [/each]
  return status;
}
