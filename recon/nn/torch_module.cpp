#include "recon/nn/torch_module.h"

#include <dlfcn.h>

#include <format>
#include <stdexcept>

namespace eit {

const TorchModule& load_torch_module() {
  static const TorchModule* const kModule = [] {
    // The program's RPATH has the directory.
    void* library = dlopen("libeit_torch.so", RTLD_LAZY);
    void* entry = library != nullptr ? dlsym(library, "eit_get_torch_module") : nullptr;
    if (entry == nullptr) throw std::runtime_error(std::format("cannot load the LibTorch module: {}", dlerror()));
    return reinterpret_cast<const TorchModule* (*)()>(entry)();
  }();
  return *kModule;
}

}  // namespace eit
