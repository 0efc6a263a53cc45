#include "builtins.hpp"

#include "add/add.hpp"
#include "balanced/balanced.hpp"
#include "box/box.hpp"
#include "canny/canny.hpp"
#include "io/formats.hpp"
#include "matmul/matmul.hpp"
#include "maxpool/maxpool.hpp"
#include "scale/scale.hpp"

namespace sluice::pipelines {

command::Tool builtins() {
  return {.entries =
              {
                  add_entry(),
                  scale_entry(),
                  balanced_entry(),
                  maxpool_entry(),
                  matmul_entry(),
                  box_entry(),
                  canny_entry(),
              },
          .formats = io::formats()};
}

}  // namespace sluice::pipelines
