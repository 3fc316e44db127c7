// Has a plain new and delete of its own, and counts the calls that the other forms pass on to them.
#include <cstdio>
#include <cstdlib>
#include <new>

static int calls;

void *operator new(std::size_t bytes) {
  calls++;
  return std::malloc(bytes);
}

void operator delete(void *block) noexcept {
  calls++;
  std::free(block);
}

int main() {
  operator delete[](operator new[](8));
  operator delete(operator new(8, std::nothrow), 8);
  std::printf("%d calls\n", calls);
}
