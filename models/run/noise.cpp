#include "models/run/noise.hpp"

#include <utility>

#include "models/faults/fault.hpp"

namespace bootfarm {

void Noise::apply(Stream& stream) {
  for (auto item = stream.begin(); rate_ > 0 && item != stream.end(); ++item) {
    if (item->kind != StreamItem::Kind::bytes)
      continue;
    bool changed = false;
    for (char& byte : item->data) {
      if (random_.uniform() < rate_) {
        byte = static_cast<char>(byte ^ (1 + random_.below(255)));
        changed = true;
      }
    }
    if (changed && !std::exchange(noticed_, true))
      item =
          stream.insert(item, {StreamItem::Kind::notice, item->stamp, std::string(proof::noise)}) +
          1;
  }
}

} // namespace bootfarm
