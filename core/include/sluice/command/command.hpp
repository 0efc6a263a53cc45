#pragma once

// The command line (list, info, run, bench, sweep, plan and diagnose) for any list of programs.
// Link `sluice::command`.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include <sluice/command/inputs.hpp>
#include <sluice/device/info.hpp>
#include <sluice/model/profile.hpp>
#include <sluice/note.hpp>
#include <sluice/pipeline/chain.hpp>

namespace sluice::command {

struct Call;

/// An option of one program, such as `--window 5`.
struct Option {
  /// Without the dashes.
  std::string name{};
  /// Its default. Empty where the program works one out.
  std::string value{};
  std::string help{};
  /// The only values it takes, if there are any.
  std::vector<std::string> choices{};
  /// Its short form: 'W' for `-W`.
  char letter = 0;
  /// Works out a default that depends on the device. The value is printed.
  std::function<std::string(const Call&)> choose{};
};

/// What one command line asks for.
struct Call {
  Runtime& runtime;
  /// Where results go.
  std::ostream& out;
  Schedule schedule{};
  /// The profile that `--profile` names, or else the one most like the device.
  Profile profile{};
  /// Hand these to each run: they draw the progress bar, and stop on Ctrl-C.
  RunOptions run_options{};
  std::vector<std::filesystem::path> inputs{};
  /// One for each `-o`.
  std::vector<std::filesystem::path> outputs{};
  Raw raw{};
  Formats formats{};
  /// The program's own options, by name.
  std::map<std::string, std::string> options{};
  /// Gives a note. Each text is shown once, on standard error, when the command has succeeded.
  NoteHandler note = ignore_note;

  // An option's value. These throw an `InputError` that names the option.

  const std::string& text(const std::string& option) const;
  /// A finite number.
  double number(const std::string& option) const;
  /// A whole number from `least` to `most`.
  std::uint64_t count(const std::string& option, std::uint64_t least = 1,
                      std::uint64_t most = UINT64_MAX) const;
};

/// Where an entry may stand in a chain such as `box:window=5,canny`.
enum class Chaining { nowhere, anywhere, first, last };

/// One named program on the command line. Only `name` and `program` must be set. Under `--each`,
/// several threads call its functions at once.
struct Entry {
  std::string name{};
  /// One line, for `list`.
  std::string summary{};
  /// What the help calls each input file.
  std::vector<std::string> inputs{};
  std::vector<Option> options{};

  /// The program for these inputs. It may keep `call.runtime`, but not `call`. Throws `InputError`
  /// for inputs that it cannot take, naming them by `Source::name`.
  std::function<Program(const Call& call, const std::vector<Input>&)> program{};
  /// The inputs for `--size`. Unset: `size` bytes of random values for each of `inputs`, as one
  /// axis of float32, unless `--dtype` or `--shape` says otherwise.
  std::function<std::vector<Input>(const Call&, std::uint64_t size)> generate{};
  /// The inputs for `call.inputs`; there may be more or fewer inputs than files. Unset: each file
  /// is one array.
  std::function<std::vector<Input>(const Call&)> open{};
  /// If set, `run` without `-o` puts the outputs in ordinary memory and then calls this to write
  /// them to `call.out`. A ragged one is cut to its length.
  std::function<void(const Call&, const Program&, const std::vector<Sink>& outputs)> print{};
  /// If set, the verb `run` calls this in place of `run_program`.
  std::function<void(const Call&)> run{};
  /// Its kernels, whose occupancy `info` shows.
  std::vector<Launch> kernels{};
  /// How the outputs look, where the inputs are pictures. Unset: an output with the rows and
  /// columns of the first input gets `appearance_of_new_values`, and any other is no picture.
  std::function<Appearance(const Call&, const std::vector<Input>&)> appearance{};
  /// False if its inputs are not arrays, so that `--dtype` and `--shape` mean nothing to it.
  bool takes_arrays = true;
  /// Any but the first link reads one array, and any but the last writes one. See
  /// `sluice::chain_programs`.
  Chaining chains = Chaining::nowhere;
  /// In place of `run`, for an entry that can begin to read its files while CUDA starts. It is
  /// called first, and what it returns is called once there is a runtime.
  std::function<std::function<void(const Call&)>(const std::vector<std::filesystem::path>& inputs)>
      begin{};
};

// For `Entry::appearance`.

/// All of the first input's. It suits a filter whose values stay within the range of their
/// neighbours.
Appearance same_appearance(const Call& call, const std::vector<Input>& inputs);
/// The first input's, less its largest value and its transparent colour, which name values.
Appearance appearance_of_new_values(const Call& call, const std::vector<Input>& inputs);

/// What `run` does: opens the inputs, creates the outputs, runs the program's steps, and prints. It
/// passes on whatever any of those throws.
void run_program(const Entry& entry, const Call& call);

/// A whole command.
struct Tool {
  std::string name = "sluice";
  std::vector<Entry> entries{};
  Formats formats{};
};

/// Carries out a command line, whose `arguments` do not include the command's name. It throws
/// nothing, and returns the exit status: 0 done, 1 the run or its check failed, 2 bad usage or bad
/// input.
int execute(const Tool& tool, const std::vector<std::string>& arguments, std::ostream& out,
            std::ostream& err);

/// `execute` for a process, on its standard streams. Ctrl-C cancels the run, and the progress bar
/// is drawn if standard error is a terminal.
int main(const Tool& tool, int argc, const char* const* argv);

// For `Entry::kernels`: the kernels behind `Pipeline::map`, `reduce` and `for_each`.

template <class F, class... In, class Compiler = detail::Compiler>
Launch map_launch(std::string name, Compiler = {}) {
#ifdef __CUDACC__
  using Out = std::invoke_result_t<const F&, In...>;
  return launch_of(std::move(name),
                   detail::map_kernel<detail::vector_length<Out, In...>, F, Out, In...>,
                   detail::block_size);
#else
  return {std::move(name)};
#endif
}

template <class Total, class Merge, class In, class Compiler = detail::Compiler>
Launch reduce_launch(std::string name, Compiler = {}) {
#ifdef __CUDACC__
  return launch_of(std::move(name), detail::reduce_kernel<Total, Merge, In>, detail::block_size);
#else
  return {std::move(name)};
#endif
}

template <class F, class... Views, class Compiler = detail::Compiler>
Launch for_each_launch(std::string name, Compiler = {}) {
#ifdef __CUDACC__
  return launch_of(std::move(name), detail::for_each_kernel<F, Views...>, detail::block_size);
#else
  return {std::move(name)};
#endif
}

}  // namespace sluice::command
