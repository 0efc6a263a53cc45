#include "grader/exercises.hpp"

#include <algorithm>

namespace course {
namespace {

// kit/tasks.cpp says what each of these computes.
// [exercises]
const std::vector<Exercise> in_plain_cuda{
    {.number = 3, .goals = {{1.25}}, .steps = {.works = 2}, .rules = {no_events}},
    {.number = 4, .goals = {{1.55}}, .steps = {.uploads = 2}},
    {.number = 5, .goals = {{1.3}}, .rules = {little_device_memory}, .profile = "single-queue"},
    // [/exercises]
    {.number = 6, .goals = {{1.9}}, .rules = {stream_per_engine, host_never_waits}},
    {.number = 7,
     .goals = {{1.2}},
     .steps = {.staged = 1},
     .rules = {stream_per_engine, little_pinned_memory, little_device_memory,
               host_waits_only_for_uploads}},
    {.number = 8, .goals = {{1.7}}, .steps = {.launches = 1.5}},
    {.number = 9,
     .goals = {{0.9, 1 << 14}, {1.45, 1 << 19}, {2.25, 1 << 24}},
     .steps = {.overhead_us = 21}},
    {.number = 11, .goals = {{0.95}}, .steps = {.works = 8}, .rules = {prompt_replies}},
    {.number = 12,
     .goals = {{1.6, 4096}},
     .steps = {.uploads = 2, .works = 0, .launches = 3 * 503, .overhead_us = 3 * 503 * 6},
     .rules = {small_graphs}},
    {.number = 13,
     .goals = {{2.3}},
     .steps = {.uploads = 2, .works = 3},
     .rules = {each_byte_crosses_once},
     .gpus = 2},
    {.number = 14, .goals = {{1.6}}, .steps = {.uploads = 2}, .shows_why_slow = false},
};

// Only exercise 10 is set in this form. The others are those of release 0.1, whose submissions are
// still graded.
const std::vector<Exercise> with_sluice{
    {.number = 3, .goals = {{1.3}}},
    {.number = 4, .goals = {{1.9}}},
    {.number = 5, .goals = {{1.3}}, .profile = "single-queue"},
    {.number = 6, .goals = {{1.9}}, .rules = {stream_per_engine, host_never_waits}},
    {.number = 7,
     .goals = {{1.2}},
     .steps = {.staged = 1},
     .rules = {little_pinned_memory, host_waits_only_for_uploads}},
    {.number = 8, .goals = {{1.9}}},
    {.number = 9, .goals = {{2.1}}},
    {.number = 10, .goals = {{1.7}}},
};

}  // namespace

const Exercise* find_exercise(int number, Form form) {
  const auto& all = form == Form::plain_cuda ? in_plain_cuda : with_sluice;
  const auto found = std::ranges::find(all, number, &Exercise::number);
  return found != all.end() ? &*found : nullptr;
}

}  // namespace course
