// Checks each form of new and delete, under a host budget of 64 MiB. Names the first check that fails.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#define CHECK(claim) check(claim, #claim)

namespace {

constexpr std::size_t big_bytes = 40 << 20; // one fits in the budget, and two do not
constexpr std::align_val_t wide{1 << 21};
using std::nothrow;

const char *subject;
void *spare;

void check(bool holds, const char *claim) {
  if (holds) return;
  std::printf("%s: not true: %s\n", subject, claim);
  std::exit(EXIT_FAILURE);
}

struct form {
  const char *name;
  void *(*allocate)();
  void (*release)(void *);
  bool throws, is_aligned;
};

// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FORM(get, put, ...) {#get, [] { return operator get; }, [](void *block) { operator put; }, __VA_ARGS__}

const form forms[] = {
    FORM(new(big_bytes),                  delete(block),                    true,  false),
    FORM(new[](big_bytes),                delete[](block),                  true,  false),
    FORM(new(big_bytes),                  delete(block, big_bytes),         true,  false),
    FORM(new[](big_bytes),                delete[](block, big_bytes),       true,  false),
    FORM(new(big_bytes, nothrow),         delete(block, nothrow),           false, false),
    FORM(new[](big_bytes, nothrow),       delete[](block, nothrow),         false, false),
    FORM(new(big_bytes, wide),            delete(block, wide),              true,  true),
    FORM(new[](big_bytes, wide),          delete[](block, wide),            true,  true),
    FORM(new(big_bytes, wide),            delete(block, big_bytes, wide),   true,  true),
    FORM(new[](big_bytes, wide),          delete[](block, big_bytes, wide), true,  true),
    FORM(new(big_bytes, wide, nothrow),   delete(block, wide, nothrow),     false, true),
    FORM(new[](big_bytes, wide, nothrow), delete[](block, wide, nothrow),   false, true),
};
// clang-format on

bool is_refused(const form &form) {
  try {
    return !form.allocate() && !form.throws;
  } catch (const std::bad_alloc &) {
    return form.throws;
  }
}

void check_form(const form &form) {
  subject = form.name;
  void *block = form.allocate();
  CHECK(block && (!form.is_aligned || reinterpret_cast<std::uintptr_t>(block) % std::size_t(wide) == 0));
  CHECK(is_refused(form));
  std::set_new_handler([] { throw std::bad_alloc(); });
  CHECK(is_refused(form));
  form.release(block);

  spare = std::malloc(big_bytes);
  CHECK(spare);
  std::set_new_handler([] {
    std::free(spare);
    std::set_new_handler(nullptr);
  });
  block = form.allocate();
  CHECK(block && !std::get_new_handler());
  form.release(block);
}

} // namespace

int main() {
  for (const form &form : forms) check_form(form);
  std::printf("%zu forms\n", sizeof forms / sizeof *forms);
}
