#pragma once

// A command's inputs: from files, in formats that its `main` chooses, or generated.

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <sluice/graph/memory.hpp>
#include <sluice/note.hpp>
#include <sluice/pipeline/appearance.hpp>
#include <sluice/pipeline/array.hpp>

namespace sluice::command {

/// An array, and where its values come from.
struct Input {
  Array array{};
  Source source{};
  /// Keeps the source's memory alive, if it is memory.
  std::shared_ptr<const void> owner{};
  /// Its file states its own type and shape, so `Raw` had no say in them.
  bool self_described = false;
  Appearance appearance{};
};

/// What a raw file does not say about itself: `--dtype` and `--shape`.
struct Raw {
  std::optional<Type> type{};
  std::optional<std::vector<std::uint64_t>> shape{};
  /// For what is doubtful about a file, found on opening it or later by its `Reader`.
  NoteHandler note = ignore_note;
};

/// Bare values in the machine's byte order: float32 and one axis, unless `raw` says otherwise.
/// Both throw as `read_file` and `write_file` do.
Input open_raw(const std::filesystem::path& path, const Raw& raw);
Sink create_raw(const std::filesystem::path& path, const Array& array);

/// How files become arrays and back. Each throws `InputError`. Under `--each`, several threads call
/// them at once.
struct Formats {
  std::function<Input(const std::filesystem::path&, const Raw&)> open = open_raw;
  std::function<Sink(const std::filesystem::path&, const Array&)> create = create_raw;
  /// If set, `run` calls this in place of `create`. It stores as much of the `Appearance` as the
  /// file's format holds, and then calls `note_losses`.
  std::function<Sink(const std::filesystem::path&, const Array&, const Appearance&,
                     const NoteHandler&)>
      create_with_appearance{};
  /// Whether `--each` takes this file of a folder. Unset: it takes all that are not hidden.
  std::function<bool(const std::filesystem::path&, const Raw&)> recognises{};
};

/// 64 bits that look random, and depend on nothing but the arguments (SplitMix64).
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t x = seed * 0xd1342543de82ef95 + (index + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// An input whose i-th value in C order is `value(i)`. Nothing is computed until it is read; then
/// several threads call `value` at once.
template <class T, class F>
Input generated(std::vector<std::uint64_t> shape, F value) {
  struct Generator final : Reader {
    explicit Generator(const F& f) : value_at(f) {}

    void read(std::uint64_t offset, std::span<std::byte> into) override {
      for (std::uint64_t i = 0; i < into.size() / sizeof(T); ++i) {
        const auto next = static_cast<T>(value_at(offset / sizeof(T) + i));
        std::memcpy(into.data() + i * sizeof(T), &next, sizeof(T));
      }
    }

    const F value_at;
  };
  Input input{.array = {type_of<T>(), std::move(shape)}};
  input.source = Source{.name = "generated", .bytes = input.array.bytes(), .open = [value] {
                          return std::make_unique<Generator>(value);
                        }};
  return input;
}

/// Generated values: integers over their whole range, and floats from -1 up to 1.
Input random_input(const Array& array, std::uint64_t seed);

/// An input that owns values in ordinary memory.
template <class T>
Input owned(std::vector<T> values) {
  const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  return {{type_of<T>(), {owner->size()}}, read_memory(*owner), owner};
}

}  // namespace sluice::command
