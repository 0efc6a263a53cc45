#include "builtins.hpp"

#include "add/add.hpp"
#include "box/box.hpp"
#include "canny/canny.hpp"
#include "io/formats.hpp"
#include "matmul/matmul.hpp"
#include "maxpool/maxpool.hpp"

namespace sluice::pipelines {

command::Tool builtins() {
  return {.entries =
              {
                  add_entry(),
                  maxpool_entry(),
                  matmul_entry(),
                  box_entry(),
                  canny_entry(),
              },
          .formats = io::formats()};
}

}  // namespace sluice::pipelines
