// Usage: pack COUNT SIDE HEURISTIC <SIZES

#include "driver.h"

#define STB_RECT_PACK_IMPLEMENTATION
#include <stb/stb_rect_pack.h>

int main(int argc, char** argv) {
  static stbrp_rect boxes[256];
  static stbrp_node nodes[1024];
  stbrp_context sheet;
  if (argc != 4 || read_input() == 0)
    return 2;
  const int count = number(argv, 1);
  for (int i = 0; i < count; ++i)
    boxes[i] = (stbrp_rect){.w = 1 + input[2 * i] % 23, .h = 1 + input[2 * i + 1] % 17};
  stbrp_init_target(&sheet, number(argv, 2), number(argv, 2), nodes, 1024);
  stbrp_setup_heuristic(&sheet, number(argv, 3));
  stbrp_pack_rects(&sheet, boxes, count);
  for (int i = 0; i < count; ++i)
    printf("%d %d\n", boxes[i].x, boxes[i].y);
  return 0;
}
