// For a lesson that uses Sluice's classes: the GPU if there is one, and otherwise the cpu backend.

#include "support/lesson.hpp"

std::optional<sluice::Device> course::open_device() { return sluice::Device(); }
