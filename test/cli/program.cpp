// Says whether the compatibility code is at work in it: what `status` predicts.

#include <dlfcn.h>

#include <cstdio>

int main() {
  const auto is_active = reinterpret_cast<bool (*)()>(
      dlsym(RTLD_DEFAULT, "_ZN5torch3jit6compat8isActiveEv"));
  std::puts(is_active != nullptr && is_active() ? "active" : "inactive");
}
