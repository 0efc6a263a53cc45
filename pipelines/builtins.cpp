#include "builtins.hpp"

#include "add/add.hpp"
#include "io/formats.hpp"

namespace sluice::pipelines {

command::Tool builtins() {
  return {.entries =
              {
                  add_entry(),
              },
          .formats = io::formats()};
}

}  // namespace sluice::pipelines
