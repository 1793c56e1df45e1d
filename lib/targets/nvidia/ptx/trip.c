#include "targets/nvidia/ptx/trip.h"

#include "targets/nvidia/ptx/value.h"

enum { WORD_BITS = 32, MAX_SHIFT = 48 };

static const Linear ZERO = {0};

void begin_trip(Trip *trip, const Instruction *entered_from) {
  trip->entered_from = entered_from;
  trip->known.count = trip->unknown_count = trip->symbol_count = 0;
  trip->register_count = trip->turn_count = 0;
  trip->is_lost = false;
}

static bool take_turn(Trip *trip) {
  trip->is_lost |= trip->turn_count == MAX_TRIP_TURNS;
  return !trip->is_lost && (trip->turns >> trip->turn_count++ & 1);
}

bool find_next_way(Trip *trip) {
  uint32_t untried = ~trip->turns & ((1U << trip->turn_count) - 1);
  uint32_t last = untried ? 1U << (31 - __builtin_clz(untried)) : 0;
  trip->turns = last ? (trip->turns & (last - 1)) | last : 0;
  return last != 0;
}

bool trip_proves(Trip *trip, const Linear *high, const Linear *low, int64_t gap) {
  return proves_at_least(&trip->known, high, low, gap, &trip->loop->trip_effort);
}

// Takes a turn on whether `high` is at least `low` plus `gap`.
static bool turn_on(Trip *trip, const Linear *high, const Linear *low, int64_t gap) {
  Linear difference = linear_sum(1, high, -1, low);
  if (is_linear_constant(&difference)) {
    return difference.constant >= gap;
  }
  bool holds = take_turn(trip);
  assume_at_least(&trip->known, holds ? high : low, holds ? low : high, holds ? gap : 1 - gap);
  return holds;
}

// Symbols -----------------------------------------------------------------------------------------

static Linear new_unknown(Trip *trip) {
  Linear form = {.is_lost = trip->unknown_count == MAX_UNKNOWNS};
  if (!form.is_lost) {
    form.factors[trip->unknown_count++] = 1;
  }
  return form;
}

static Symbol new_number(Trip *trip, bool is_unsigned) {
  Symbol number = {new_unknown(trip), true, is_unsigned};
  if (is_unsigned) {
    assume_at_least(&trip->known, &number.form, &ZERO, 0);
  }
  return number;
}

static Symbol *keep(Trip *trip, Symbol symbol) {
  trip->is_lost |= trip->symbol_count == MAX_TRIP_SYMBOLS;
  Symbol *kept = &trip->symbols[trip->is_lost ? 0 : trip->symbol_count++];
  *kept = symbol;
  return kept;
}

static Symbol constant_symbol(int64_t constant) {
  return (Symbol){linear_constant(constant), true, false};
}

// The register's place, which holds NULL at first.
static Symbol **place_of(Trip *trip, int32_t number) {
  int index = 0;
  while (index < trip->register_count && trip->registers[index].number != number) {
    index++;
  }
  if (index == trip->register_count) {
    trip->is_lost |= index == MAX_TRIP_SYMBOLS;
    index = trip->is_lost ? 0 : trip->register_count++;
    trip->registers[index].number = number;
    trip->registers[index].symbol = NULL;
  }
  return &trip->registers[index].symbol;
}

// Of a value that the way has not written.
static Bounds first_bounds(const Trip *trip, const Instruction *reader, const Operand *operand) {
  Facts *facts = trip->loop->facts;
  const Instruction *before = trip->entered_from;
  if (before && writes_register(before, operand->index) && operand->kind == OPERAND_REGISTER) {
    return before->guard.kind == OPERAND_SINK ? bounds_of_result(facts, before)
                                              : bounds_of(facts, reader, operand);
  }
  return bounds_of(facts, before ? before : reader, operand);
}

static Symbol *symbol_of(Trip *trip, const Instruction *reader, const Operand *operand, Type type) {
  bool is_register = operand->kind == OPERAND_REGISTER;
  Symbol *unplaced = NULL;
  Symbol **place = is_register ? place_of(trip, operand->index) : &unplaced;
  if (!*place) {
    Operand plain = {operand->kind, false, operand->index, is_register ? 0 : operand->value};
    Bounds bounds = first_bounds(trip, reader, &plain);
    *place = keep(trip, (Symbol){0});
    if (is_constant(bounds)) {
      **place = constant_symbol((int64_t)extend((uint64_t)bounds.least, (Type){type.bits, true}));
    } else if (bounds.least >= 0 && type.bits >= WORD_BITS) {
      **place = new_number(trip, false);
      assume_at_least(&trip->known, &(*place)->form, &ZERO, bounds.least);
    }
  }
  return *place;
}

// For what is the same whatever the sign: any form will do that is right modulo the width.
static Symbol read_bits(Trip *trip, const Instruction *reader, const Operand *operand, Type type) {
  Symbol *symbol = symbol_of(trip, reader, operand, type);
  if (!symbol->is_set || symbol->form.is_lost) {
    *symbol = new_number(trip, false);
  }
  Linear offset = linear_constant(operand->kind == OPERAND_REGISTER ? operand->value : 0);
  return (Symbol){linear_sum(1, &symbol->form, 1, &offset), true, symbol->is_unsigned};
}

static Symbol read_number(Trip *trip, const Instruction *reader, const Operand *operand,
                          Type type) {
  Symbol bits = read_bits(trip, reader, operand, type);
  if (is_linear_constant(&bits.form)) {
    int64_t constant = (int64_t)extend((uint64_t)bits.form.constant, type);
    bits = constant_symbol(constant);
    bits.is_unsigned = !type.is_signed && constant > INT32_MAX;
    bits.form.is_lost = !type.is_signed && constant < 0;
    return bits;
  }
  if (type.is_signed ? !bits.is_unsigned : trip_proves(trip, &bits.form, &ZERO, 0)) {
    return bits;
  }
  Symbol *symbol = symbol_of(trip, reader, operand, type);
  *symbol = new_number(trip, !type.is_signed);
  return *symbol;
}

Linear read_address(Trip *trip, const Instruction *load) {
  return read_bits(trip, load, argument(load, 1), (Type){64, false}).form;
}

static bool read_truth(Trip *trip, const Instruction *reader, const Operand *operand) {
  if (operand->kind == OPERAND_SINK) {
    return true;
  }
  Symbol *symbol = symbol_of(trip, reader, operand, (Type){1, false});
  if (!symbol->is_set) {
    *symbol = constant_symbol(take_turn(trip));
  }
  return (symbol->form.constant & 1) != operand->negated;
}

// Instructions ------------------------------------------------------------------------------------

bool is_linear_comparison(const Instruction *instruction) {
  return instruction->op == OP_SETP && instruction->argument_count == 3 &&
         instruction->result_count == 1 && instruction->types[0].bits >= WORD_BITS;
}

Linear read_compared(Trip *trip, const Instruction *comparison, int index) {
  return (comparison->mode <= MODE_NE ? read_bits : read_number)(
             trip, comparison, argument(comparison, index), comparison->types[0])
      .form;
}

// Registers that differ have forms that differ. That they are equal says nothing.
static bool compare(Trip *trip, const Instruction *comparison) {
  Mode mode = comparison->mode;
  Linear left = read_compared(trip, comparison, 1);
  Linear right = read_compared(trip, comparison, 2);
  if (mode > MODE_NE) {
    return turn_on(trip, &left, &right, mode == MODE_GT || mode == MODE_LE) == (mode >= MODE_GT);
  }
  bool differ = take_turn(trip);
  if (differ && !turn_on(trip, &left, &right, 1)) {
    assume_at_least(&trip->known, &right, &left, 1);
  }
  return differ == (mode == MODE_NE);
}

static Symbol add_symbols(Symbol a, int64_t sign, Symbol b) {
  return (Symbol){linear_sum(1, &a.form, sign, &b.form), true, a.is_unsigned || b.is_unsigned};
}

static Symbol multiply(Symbol a, Symbol b) {
  bool scales = is_linear_constant(&b.form);
  Linear product = linear_sum(b.form.constant, &a.form, 0, &ZERO);
  return (Symbol){product, scales, a.is_unsigned || b.is_unsigned};
}

// Rounds down.
static Symbol divide(Trip *trip, Symbol a, int64_t divisor) {
  Symbol quotient = {new_unknown(trip), true, a.is_unsigned};
  Linear multiple = linear_sum(divisor, &quotient.form, 0, &ZERO);
  assume_at_least(&trip->known, &a.form, &multiple, 0);
  assume_at_least(&trip->known, &multiple, &a.form, 1 - divisor);
  return quotient;
}

// A natural number that is at least `gap` below both.
static Symbol below_both(Trip *trip, Symbol a, Symbol b, int64_t gap) {
  Symbol result = new_number(trip, true);
  result.is_unsigned = a.is_unsigned && b.is_unsigned;
  assume_at_least(&trip->known, &a.form, &result.form, 0);
  assume_at_least(&trip->known, &b.form, &result.form, gap);
  return result;
}

// The instructions whose sources are read as numbers of its type.
static Symbol run_on_numbers(Trip *trip, const Instruction *instruction) {
  Type type = instruction->types[0];
  Symbol a = read_number(trip, instruction, &instruction->operands[1], type);
  Symbol b = read_number(trip, instruction, &instruction->operands[2], type);
  int64_t constant = is_linear_constant(&b.form) ? b.form.constant : 0;
  switch (instruction->op) {
  case OP_MUL:
    a = multiply(a, b);
    return instruction->mode == MODE_HIGH && a.is_set ? divide(trip, a, 1LL << WORD_BITS) : a;
  case OP_SHR:
    return constant > 0 && constant < MIN(type.bits, MAX_SHIFT) ? divide(trip, a, 1LL << constant)
                                                                : (Symbol){0};
  case OP_DIV:
    if (constant > 0 && type.is_signed && !turn_on(trip, &a.form, &ZERO, 0)) {
      a = add_symbols(a, 1, constant_symbol(constant - 1));
    }
    return constant > 0 ? divide(trip, a, constant) : (Symbol){0};
  case OP_REM:
    return trip_proves(trip, &a.form, &ZERO, 0) && trip_proves(trip, &b.form, &ZERO, 1)
               ? below_both(trip, a, b, 1)
               : new_number(trip, !type.is_signed);
  case OP_AND:
    return below_both(trip, a, b, 0);
  default:
    return turn_on(trip, &a.form, &b.form, 0) == (instruction->op == OP_MAX) ? a : b;
  }
}

// A product that may be cut to a word is not followed, as a hash overflows by design.
static Symbol run_on_integers(Trip *trip, const Instruction *instruction) {
  const Operand *sources = &instruction->operands[1];
  Op op = instruction->op;
  Type type = instruction->types[0];
  bool shifts = (op == OP_SHR || op == OP_SHL) && sources[1].kind == OPERAND_NUMBER;
  int64_t shift = shifts ? sources[1].value : 0;
  if (op == OP_ADD || op == OP_SUB) {
    Symbol a = read_bits(trip, instruction, &sources[0], type);
    return add_symbols(a, op == OP_ADD ? 1 : -1, read_bits(trip, instruction, &sources[1], type));
  }
  if (op == OP_NEG || op == OP_NOT) {
    return add_symbols(constant_symbol(-(op == OP_NOT)), -1,
                       read_bits(trip, instruction, sources, type));
  }
  if (op == OP_SHL && type.bits == 64 && shift > 0 && shift < WORD_BITS) {
    return multiply(read_bits(trip, instruction, sources, type), constant_symbol(1LL << shift));
  }
  if (op == OP_SHR && !type.is_signed && shift == type.bits - 1) {
    Symbol value = read_number(trip, instruction, sources, (Type){type.bits, true});
    return constant_symbol(!turn_on(trip, &value.form, &ZERO, 0));
  }
  if (op == OP_CVT && instruction->types[1].bits >= WORD_BITS &&
      instruction->types[1].bits <= type.bits) {
    return read_number(trip, instruction, sources, instruction->types[1]);
  }
  bool is_whole_product = op == OP_MUL && type.bits == WORD_BITS &&
                          (instruction->mode == MODE_WIDE || instruction->mode == MODE_HIGH);
  return is_whole_product || (op >= OP_DIV && op <= OP_MAX) || op == OP_AND || op == OP_SHR
             ? run_on_numbers(trip, instruction)
             : (Symbol){0};
}

static Symbol run_on_predicates(Trip *trip, const Instruction *instruction) {
  Op op = instruction->op;
  if (op != OP_MOV && (op < OP_AND || op > OP_NOT)) {
    return (Symbol){0};
  }
  bool a = read_truth(trip, instruction, &instruction->operands[1]);
  if (op == OP_MOV || op == OP_NOT) {
    return constant_symbol(a != (op == OP_NOT));
  }
  bool b = read_truth(trip, instruction, &instruction->operands[2]);
  return constant_symbol(op == OP_XOR ? a != b : a + b > (op == OP_AND));
}

static Symbol *result_of(Trip *trip, const Instruction *instruction) {
  Op op = instruction->op;
  Type type = instruction->types[0];
  const Operand *source = &instruction->operands[1];
  if (!is_arithmetic(op) || instruction->result_count != 1) {
    return keep(trip, (Symbol){0});
  }
  if (is_linear_comparison(instruction)) {
    return keep(trip, constant_symbol(compare(trip, instruction)));
  }
  if (type.bits < WORD_BITS) {
    return keep(trip, type.bits == 1 ? run_on_predicates(trip, instruction) : (Symbol){0});
  }
  if (op == OP_SELP || op == OP_MOV) {
    source += op == OP_SELP && !read_truth(trip, instruction, &source[2]);
    return source->kind == OPERAND_REGISTER && source->value != 0
               ? keep(trip, read_bits(trip, instruction, source, type))
               : symbol_of(trip, instruction, source, type);
  }
  return keep(trip, run_on_integers(trip, instruction));
}

int32_t step_on_trip(Trip *trip, int32_t pc) {
  const Instruction *instruction = &trip->loop->code[pc];
  trip->is_lost |= instruction->op == OP_SWITCH;
  if (!read_truth(trip, instruction, &instruction->guard)) {
    return pc + 1;
  }
  for (int i = 0; i < instruction->result_count; i++) {
    if (instruction->operands[i].kind == OPERAND_REGISTER) {
      Symbol *result = result_of(trip, instruction);
      *place_of(trip, instruction->operands[i].index) = result;
    }
  }
  return instruction->op == OP_BRANCH ? instruction->targets[0] : pc + 1;
}
