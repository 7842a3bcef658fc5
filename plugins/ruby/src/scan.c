// Shows compiled code to Ruby, where Wasmpipe::Scan works out what it uses.
#include "interpreter.h"

#include <mruby/array.h>
#include <mruby/irep.h>
#include <mruby/opcode.h>
#include <mruby/proc.h>
#include <mruby/string.h>

static const struct {
  const char *name, *operands;
} opcodes[] = {
#define OPCODE(name, operands) {#name, #operands},
#include <mruby/ops.h>
#undef OPCODE
};

static mrb_value describe(mrb_state *mrb, const mrb_irep *code);

// Returns what the second operand stands for, if it is a name, a text or a body of code.
static mrb_value resolve(mrb_state *mrb, const mrb_irep *code, mrb_code op, uint32_t operand) {
  switch (op) {
  case OP_LOADSYM: case OP_GETGV: case OP_SETGV: case OP_GETIV: case OP_SETIV: case OP_GETCV: case OP_SETCV:
  case OP_GETCONST: case OP_SETCONST: case OP_GETMCNST: case OP_CLASS: case OP_MODULE: case OP_DEF:
  case OP_SEND: case OP_SENDB: case OP_SSEND: case OP_SSENDB:
    return mrb_symbol_value(code->syms[operand]);
  case OP_STRING:
    return mrb_str_new(mrb, code->pool[operand].u.str, code->pool[operand].tt >> 2);
  case OP_LAMBDA: case OP_BLOCK: case OP_METHOD: case OP_EXEC:
    return describe(mrb, code->reps[operand]);
  default:
    return mrb_int_value(mrb, operand);
  }
}

// Reads an instruction's operands. The bits of widened say which ones an EXT before it has made two bytes long.
static const mrb_code *read_operands(const mrb_code *at, const char *kinds, unsigned widened, uint32_t *operands) {
  for (int i = 0; kinds[i] && kinds[i] != 'Z'; i++) {
    int size = kinds[i] == 'W' ? 3 : kinds[i] == 'S' || (widened >> i & 1) ? 2 : 1;
    for (; size > 0; size--) operands[i] = operands[i] << 8 | *at++;
  }
  return at;
}

// Returns the number of locals and the instructions, each as its name, its three operands and the place after it.
static mrb_value describe(mrb_state *mrb, const mrb_irep *code) {
  mrb_value instructions = mrb_ary_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  for (const mrb_code *at = code->iseq; at < code->iseq + code->ilen; mrb_gc_arena_restore(mrb, arena)) {
    unsigned widened = *at >= OP_EXT1 && *at <= OP_EXT3 ? *at++ - OP_EXT1 + 1 : 0;
    mrb_code op = *at;
    uint32_t operands[3] = {0};
    at = read_operands(at + 1, opcodes[op].operands, widened, operands);
    mrb_value parts[] = {mrb_symbol_value(mrb_intern_cstr(mrb, opcodes[op].name)), mrb_int_value(mrb, operands[0]),
                         resolve(mrb, code, op, operands[1]), mrb_int_value(mrb, operands[2]), mrb_int_value(mrb, at - code->iseq)};
    mrb_ary_push(mrb, instructions, mrb_ary_new_from_values(mrb, sizeof parts / sizeof *parts, parts));
  }
  return mrb_assoc_new(mrb, mrb_fixnum_value(code->nlocals), instructions);
}

static mrb_value disassemble(mrb_state *mrb, mrb_value self) {
  (void)self;
  mrb_value program = mrb_get_arg1(mrb);
  if (!mrb_proc_p(program) || MRB_PROC_CFUNC_P(mrb_proc_ptr(program))) mrb_raise(mrb, E_TYPE_ERROR, "not compiled code");
  return describe(mrb, mrb_proc_ptr(program)->body.irep);
}

void define_bytecode(mrb_state *mrb, struct RClass *wasmpipe) {
  mrb_define_class_method(mrb, wasmpipe, "disassemble", disassemble, MRB_ARGS_REQ(1));
}
