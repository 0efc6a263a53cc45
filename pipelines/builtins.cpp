#include "builtins.hpp"

#include "add/add.hpp"
#include "align/align.hpp"
#include "balanced/balanced.hpp"
#include "box/box.hpp"
#include "canny/canny.hpp"
#include "fir/fir.hpp"
#include "heat/heat.hpp"
#include "io/formats.hpp"
#include "kmeans/kmeans.hpp"
#include "matmul/matmul.hpp"
#include "maxpool/maxpool.hpp"
#include "scale/scale.hpp"
#include "scan/scan.hpp"
#include "select/select.hpp"
#include "silu/silu.hpp"
#include "sum/sum.hpp"
#include "swap/swap.hpp"
#include "walk/walk.hpp"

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
                  swap_entry(),
                  silu_entry(),
                  sum_entry(),
                  scan_entry(),
                  select_entry(),
                  align_entry(),
                  walk_entry(),
                  heat_entry(),
                  kmeans_entry(),
                  fir_entry(),
              },
          .formats = io::formats()};
}

}  // namespace sluice::pipelines
