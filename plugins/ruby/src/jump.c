// What LLVM's lowering of setjmp and longjmp calls, and zig's C library lacks.
#include <stdint.h>

// It fits in a jmp_buf. LLVM reads the last two members through the pointer that is thrown.
typedef struct {
  void *frame;
  uint32_t label;
  void *buffer;
  int value;
} jump_target;

enum { LONGJMP_TAG = 1 };

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): LLVM chose the names
void __wasm_setjmp(jump_target *target, uint32_t label, void *frame) {
  target->frame = frame;
  target->label = label;
}

uint32_t __wasm_setjmp_test(const jump_target *target, const void *frame) { return target->frame == frame ? target->label : 0; }

void __wasm_longjmp(jump_target *target, int value) {
  target->buffer = target;
  target->value = value ? value : 1;
  __builtin_wasm_throw(LONGJMP_TAG, (void *)&target->buffer);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
