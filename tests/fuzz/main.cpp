// libFuzzer's entry points. FUZZ_TARGET names the target, and its seeds go into FUZZ_CORPUS.

#include <cstdlib>

#include "targets.hpp"

namespace {

const bootfarm::fuzz::Target* chosen = nullptr;

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace bootfarm;
  const char* name = secure_getenv("FUZZ_TARGET");
  if (name == nullptr || !fuzz::targets().contains(name)) {
    for (const auto& target : fuzz::targets())
      std::puts(target.first.c_str());
    std::exit(2);
  }
  chosen = &fuzz::targets().at(name);
  if (const char* corpus = secure_getenv("FUZZ_CORPUS"))
    for (const std::string& seed : chosen->seeds())
      replace_file(fs::path(corpus) / sha256_of_text(seed), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  bootfarm::fuzz::try_input(*chosen, {bytes, size});
  return 0;
}
