// What an instruction's name means. The facts are from NVIDIA's PTX ISA.
#include "targets/nvidia/ptx/module.h"

// An instruction whose name starts with `prefix`, up to a dot. The first match counts.
typedef struct Opcode {
  const char *prefix;
  Op op;
  uint8_t least; // arguments
  uint8_t most;
} Opcode;

enum { ANY = MAX_ARGUMENTS };

// clang-format off
static const Opcode OPCODES[] = {
    {"mov", OP_MOV, 2, 2}, {"add", OP_ADD, 3, 3}, {"and", OP_AND, 3, 3}, {"or", OP_OR, 3, 3},
    {"xor", OP_XOR, 3, 3}, {"shl", OP_SHL, 3, 3}, {"shr", OP_SHR, 3, 3}, {"sub", OP_SUB, 3, 3},
    {"mul", OP_MUL, 3, 3}, {"mad", OP_MAD, 4, 4}, {"div", OP_DIV, 3, 3}, {"rem", OP_REM, 3, 3},
    {"min", OP_MIN, 3, 4}, {"max", OP_MAX, 3, 4}, {"neg", OP_NEG, 2, 2}, {"abs", OP_ABS, 2, 2},
    {"not", OP_NOT, 2, 2}, {"cnot", OP_CNOT, 2, 2}, {"lop3", OP_LOP3, 5, 6}, {"shf", OP_SHF, 4, 4},
    {"bfe", OP_BFE, 4, 4}, {"bfi", OP_BFI, 5, 5}, {"prmt", OP_PRMT, 4, 4}, {"popc", OP_POPC, 2, 2},
    {"bfind", OP_BFIND, 2, 2}, {"bmsk", OP_BMSK, 3, 3}, {"szext", OP_SZEXT, 3, 3},
    {"mul24", OP_MAD24, 3, 3}, {"mad24", OP_MAD24, 4, 4}, {"sad", OP_SAD, 4, 4},
    {"slct", OP_SLCT, 4, 4}, {"set", OP_SET, 3, 4},
    {"clz", OP_CLZ, 2, 2}, {"brev", OP_BREV, 2, 2}, {"selp", OP_SELP, 4, 4},
    {"setp", OP_SETP, 3, 4}, {"cvt", OP_CVT, 2, ANY}, {"cvta", OP_CVTA, 2, 2},
    {"mapa", OP_MAPA, 3, 3}, {"getctarank", OP_GET_RANK, 2, 2},

    {"bra", OP_BRANCH, 1, 1}, {"ret", OP_BRANCH, 0, 0}, {"exit", OP_BRANCH, 0, 0},
    {"brx", OP_SWITCH, 2, 2}, {"trap", OP_TRAP, 0, 0}, {"brkpt", OP_TRAP, 0, 0},

    {"ld", OP_LOAD, 2, 3}, {"st.async", OP_COPY, 2, 3}, {"st.bulk", OP_CLOBBER, 3, 3},
    {"st", OP_STORE, 2, 3}, {"red.async", OP_COPY, 2, 3}, {"red", OP_CLOBBER, 2, 3},
    {"atom", OP_CLOBBER, 3, 5}, {"stmatrix", OP_CLOBBER, 2, 2}, {"wmma.store", OP_CLOBBER, 2, 3},
    {"isspacep", OP_IN_SPACE, 2, 2},
    {"tensormap.replace", OP_MAP_REPLACE, 2, 3}, {"tensormap.cp_fenceproxy", OP_MAP_COPY, 3, 3},

    {"bar.warp.sync", OP_WARP_SYNC, 1, 1}, {"redux", OP_REDUX, 3, 3}, {"match", OP_MATCH, 3, 3},
    {"shfl", OP_SHUFFLE, 4, 5}, {"vote", OP_VOTE, 2, 3}, {"elect", OP_ELECT, 2, 2},

    {"setmaxnreg", OP_SET_REGISTERS, 1, 1}, {"tcgen05.alloc", OP_ALLOCATE, 2, 2},
    {"tcgen05.dealloc", OP_DEALLOCATE, 2, 2},
    {"tcgen05.relinquish_alloc_permit", OP_RELINQUISH, 0, 0},

    {"barrier.cluster.arrive", OP_CLUSTER_ARRIVE, 0, 0},
    {"barrier.cluster.wait", OP_CLUSTER_WAIT, 0, 0},
    {"bar.sync", OP_BAR_SYNC, 1, 2}, {"bar.cta.sync", OP_BAR_SYNC, 1, 2},
    {"barrier.sync", OP_BAR_SYNC, 1, 2}, {"barrier.cta.sync", OP_BAR_SYNC, 1, 2},
    {"barrier.aligned.sync", OP_BAR_SYNC, 1, 2}, {"barrier.cta.aligned.sync", OP_BAR_SYNC, 1, 2},
    {"bar.red", OP_BAR_SYNC, 3, 4}, {"bar.cta.red", OP_BAR_SYNC, 3, 4},
    {"barrier.red", OP_BAR_SYNC, 3, 4}, {"barrier.cta.red", OP_BAR_SYNC, 3, 4},
    {"bar.arrive", OP_BAR_ARRIVE, 1, 2}, {"bar.cta.arrive", OP_BAR_ARRIVE, 1, 2},
    {"barrier.arrive", OP_BAR_ARRIVE, 1, 2}, {"barrier.cta.arrive", OP_BAR_ARRIVE, 1, 2},

    {"mbarrier.init", OP_INIT, 2, 2}, {"mbarrier.inval", OP_INVAL, 1, 1},
    {"mbarrier.arrive", OP_ARRIVE, 2, 3}, {"mbarrier.arrive_drop", OP_ARRIVE, 2, 3},
    {"mbarrier.expect_tx", OP_EXPECT_TX, 2, 2}, {"mbarrier.complete_tx", OP_COMPLETE_TX, 2, 2},
    {"mbarrier.test_wait", OP_POLL, 3, 3}, {"mbarrier.try_wait", OP_POLL, 3, 4},
    {"mbarrier.pending_count", OP_OPAQUE, 2, 2},
    {"cp.async.mbarrier.arrive", OP_ARRIVE_LATER, 1, 1}, {"tcgen05.commit", OP_ARRIVE_LATER, 1, 2},
    {"clusterlaunchcontrol.try_cancel", OP_COPY, 2, 2},

    {"cp.async.commit_group", OP_GROUP_COMMIT, 0, 0}, {"cp.async.wait_all", OP_GROUP_COMMIT, 0, 0},
    {"cp.async.wait_group", OP_GROUP_WAIT, 1, 1},
    {"cp.async.bulk.commit_group", OP_GROUP_COMMIT, 0, 0},
    {"cp.async.bulk.wait_group", OP_GROUP_WAIT, 1, 1}, {"cp.async.bulk.prefetch", OP_NOTHING, 1, ANY},
    {"cp.async.bulk", OP_COPY, 2, ANY}, {"cp.reduce.async.bulk", OP_COPY, 2, ANY},
    {"cp.async", OP_GROUP_ISSUE, 3, ANY}, {"multimem.cp", OP_COPY, 3, ANY},
    {"tcgen05.mma", OP_TENSOR_WORK, 1, ANY}, {"tcgen05.cp", OP_TENSOR_WORK, 1, ANY},
    {"tcgen05.shift", OP_TENSOR_WORK, 1, ANY},
    {"wgmma.mma_async", OP_GMMA, 1, ANY}, {"wgmma.commit_group", OP_GMMA_COMMIT, 0, 0},
    {"wgmma.wait_group", OP_GMMA_WAIT, 1, 1},

    {"nanosleep", OP_NOTHING, 1, 1}, {"stackrestore", OP_NOTHING, 1, 1}};
// clang-format on

// The other instructions that can touch neither a barrier nor shared memory.
static const char PLAIN_OPCODES[] =
    " fma ex2 mma ldmatrix fence wgmma rcp sqrt rsqrt lg2 sin cos tanh copysign testp "
    "addc subc madc fns dp2a dp4a activemask istypep "
    "ldu prefetch prefetchu applypriority discard createpolicy multimem membar griddepcontrol "
    "pmevent call alloca stacksave tex tld4 txq suld sust sured suq wmma "
    "movmatrix tcgen05 clusterlaunchcontrol vadd vadd2 vadd4 vsub vsub2 vsub4 vmad "
    "vavrg2 vavrg4 vabsdiff vabsdiff2 vabsdiff4 vmin vmin2 vmin4 vmax vmax2 vmax4 vshl vshr vset "
    "vset2 vset4 ";

typedef struct Modifier {
  const char *word; // with a '*' at its end, a prefix
  Mode mode;
  uint32_t flags;
} Modifier;

// clang-format off
static const Modifier MODIFIERS[] = {
    {"eq", MODE_EQ, 0}, {"ne", MODE_NE, 0}, {"lt", MODE_LT, 0}, {"le", MODE_LE, 0},
    {"gt", MODE_GT, 0}, {"ge", MODE_GE, 0}, {"lo", MODE_LT, 0}, {"ls", MODE_LE, 0},
    {"hi", MODE_HIGH, 0}, {"hs", MODE_GE, 0}, {"wide", MODE_WIDE, 0}, {"l", MODE_LEFT, 0},
    {"shiftamt", MODE_LEFT, 0},
    {"idx", MODE_INDEX, 0}, {"up", MODE_UP, 0}, {"down", MODE_DOWN, 0},
    {"bfly", MODE_BUTTERFLY, 0}, {"all", MODE_ALL, 0}, {"any", MODE_ANY, 0},
    {"uni", MODE_UNIFORM, 0}, {"ballot", MODE_BALLOT, 0}, {"rank", MODE_RANK, 0},
    {"box_dim", MODE_BOX, 0}, {"element_stride", MODE_STRIDE, 0}, {"elemtype", MODE_ELEMENT, 0},
    {"interleave_layout", MODE_INTERLEAVE, 0},
    {"shared::cluster", MODE_NONE, FLAG_SHARED | FLAG_CLUSTER},
    {"volatile", MODE_NONE, FLAG_VOLATILE}, {"relaxed", MODE_NONE, FLAG_VOLATILE},
    {"acquire", MODE_NONE, FLAG_VOLATILE}, {"cv", MODE_NONE, FLAG_VOLATILE},
    {"shared*", MODE_NONE, FLAG_SHARED}, {"global", MODE_NONE, FLAG_ELSEWHERE},
    {"local", MODE_NONE, FLAG_LOCAL}, {"const", MODE_NONE, FLAG_ELSEWHERE},
    {"param*", MODE_NONE, FLAG_PARAM}, {"to", MODE_NONE, FLAG_TO}, {"and", MODE_NONE, FLAG_AND},
    {"or", MODE_NONE, FLAG_OR}, {"xor", MODE_NONE, FLAG_XOR}, {"clamp", MODE_NONE, FLAG_CLAMP},
    {"parity", MODE_NONE, FLAG_PARITY}, {"expect_tx", MODE_NONE, FLAG_EXPECT_TX},
    {"arrive_drop", MODE_NONE, FLAG_DROP}, {"noinc", MODE_NONE, FLAG_NO_INCREMENT},
    {"noComplete", MODE_NONE, FLAG_NO_COMPLETE},
    {"multicast::cluster::all", MODE_NONE, FLAG_ALL_RANKS},
    {"multicast*", MODE_NONE, FLAG_MULTICAST}, {"cta_group::2", MODE_NONE, FLAG_PAIR},
    {"tensor", MODE_NONE, FLAG_TENSOR}, {"bulk", MODE_NONE, FLAG_BULK},
    {"im2col*", MODE_NONE, FLAG_GATHERS}, {"tile::*", MODE_NONE, FLAG_GATHERS},
    {"mbarrier::*", MODE_NONE, FLAG_MBARRIER}, {"aligned", MODE_NONE, FLAG_ALIGNED},
    {"sync", MODE_NONE, FLAG_SYNC}, {"sat", MODE_NONE, FLAG_INEXACT},
    {"relu", MODE_NONE, FLAG_INEXACT}, {"pack", MODE_NONE, FLAG_INEXACT},
    {"f4e", MODE_NONE, FLAG_INEXACT}, {"b4e", MODE_NONE, FLAG_INEXACT},
    {"rc*", MODE_NONE, FLAG_INEXACT}, {"ec*", MODE_NONE, FLAG_INEXACT},
    {"release", MODE_NONE, 0}, {"cta", MODE_NONE, 0}, {"cluster", MODE_NONE, 0}};
// clang-format on

static const Opcode *find_opcode(Span name) {
  for (const Opcode *opcode = OPCODES; opcode < OPCODES + COUNT_OF(OPCODES); opcode++) {
    if (opcode->prefix[0] == name.start[0] && span_starts(name, opcode->prefix)) {
      size_t length = strlen(opcode->prefix);
      if (length == name.length || name.start[length] == '.' || is_blank(name.start[length])) {
        return opcode;
      }
    }
  }
  return NULL;
}

static bool is_plain(Span name) {
  Span stem = span_trim(span_cut(&name, '.'));
  const char *end = PLAIN_OPCODES + sizeof PLAIN_OPCODES - 1;
  for (const char *at = PLAIN_OPCODES;
       (at = memmem(at, (size_t)(end - at), stem.start, stem.length)); at++) {
    if (at[-1] == ' ' && at[stem.length] == ' ') {
      return true;
    }
  }
  return false;
}

// Such as u32, f16x2, e4m3x2, bf16 or pred. All that are not plain integers are inexact.
static bool read_type(Instruction *instruction, Span word) {
  size_t letters = span_starts(word, "bf") || span_starts(word, "tf") ? 2 : 1;
  Type type = {1, false};
  if (!span_is(word, "pred")) {
    if (word.length <= letters || !is_digit(word.start[letters]) ||
        !strchr("subfet", word.start[0]) || span_is(word, "b1024")) {
      return false;
    }
    Span width = span_between(word.start + letters, span_end(word));
    int64_t bits = 0;
    bool whole = span_to_integer(width, &bits) && bits >= 8 && bits <= 128 && !(bits & (bits - 1));
    type = (Type){whole ? (uint8_t)bits : 32, word.start[0] == 's'};
    if (!whole || bits > 64 || letters == 2 || !strchr("sub", word.start[0])) {
      instruction->flags |= FLAG_INEXACT;
    }
  }
  instruction->types[instruction->types[0].bits != 0] = type;
  return true;
}

static bool matches(Span word, const char *pattern) {
  size_t length = strlen(pattern);
  if (pattern[length - 1] != '*') {
    return span_is(word, pattern);
  }
  return word.length >= length - 1 && memcmp(word.start, pattern, length - 1) == 0;
}

static const Modifier *find_modifier(Span word) {
  for (const Modifier *row = MODIFIERS; row < MODIFIERS + COUNT_OF(MODIFIERS); row++) {
    if (row->word[0] == word.start[0] && matches(word, row->word)) {
      return row;
    }
  }
  return NULL;
}

// `opcode_length` is that of the part of the name that has been recognised.
static void read_modifiers(Instruction *instruction, size_t opcode_length) {
  Span rest = instruction->name;
  span_cut(&rest, '.');
  while (rest.length != 0) {
    Span word = span_trim(span_cut(&rest, '.'));
    if (word.length == 0 || read_type(instruction, word)) {
      continue;
    }
    const Modifier *row = find_modifier(word);
    if (row) {
      instruction->mode = row->mode != MODE_NONE ? row->mode : instruction->mode;
      instruction->flags |= row->flags;
    } else if (word.start > instruction->name.start + opcode_length) {
      instruction->flags |= FLAG_STRANGE;
    }
  }
}

static Op refine_move(const Instruction *instruction) {
  int parts = MAX(argument_size(instruction, 0), argument_size(instruction, 1));
  if (instruction->types[0].bits > 64 || parts > 4) {
    return OP_OPAQUE;
  }
  if (argument_size(instruction, 0) > 1) {
    return argument_size(instruction, 1) > 1 ? OP_OPAQUE : OP_UNPACK;
  }
  return parts > 1 ? OP_PACK : OP_MOV;
}

static Op refine_arithmetic(Instruction *instruction) {
  Op op = instruction->op;
  if (instruction->types[0].bits == 0 || instruction->addresses != 0) {
    return OP_OPAQUE;
  }
  if (op == OP_MOV) {
    return refine_move(instruction);
  }
  if ((op == OP_SETP || op == OP_SET) && instruction->mode == MODE_HIGH) {
    instruction->mode = MODE_GT;
  }
  if (op == OP_CVTA && !(instruction->flags & FLAG_SHARED)) {
    return OP_MOV;
  }
  int arguments = instruction->argument_count;
  bool odd = instruction->starts[arguments] > arguments + (op == OP_SETP) ||
             ((op == OP_CVT || op == OP_SET || op == OP_SLCT) && instruction->types[1].bits == 0) ||
             (op == OP_CVT && arguments > 2) || ((op == OP_MIN || op == OP_MAX) && arguments > 3) ||
             arguments > 5 || (instruction->mode == MODE_WIDE && instruction->types[0].bits > 32);
  bool inexact = (instruction->flags & FLAG_INEXACT) && op != OP_SELP;
  return odd || inexact || instruction->types[0].bits > 64 ? OP_OPAQUE : op;
}

static uint32_t bytes_of_argument(const Instruction *instruction, int index) {
  return (uint32_t)argument_size(instruction, index) * element_bytes(instruction);
}

static Op refine_copy(Instruction *instruction) {
  if (!(instruction->flags & FLAG_MBARRIER)) {
    return (instruction->flags & FLAG_BULK) ? OP_GROUP_ISSUE : OP_NOTHING;
  }
  if (!(instruction->flags & FLAG_BULK)) {
    instruction->size = instruction->argument_count == 2 ? 16 : bytes_of_argument(instruction, 1);
  }
  return OP_COPY;
}

static Op refine_access(Instruction *instruction) {
  Op op = instruction->op;
  Op otherwise = op == OP_STORE ? OP_NOTHING : OP_OPAQUE;
  otherwise = (instruction->flags & FLAG_ALIGNED) ? OP_ALIGNED : otherwise;
  if ((instruction->flags & FLAG_ELSEWHERE) || (instruction->types[0].bits > 64 && op == OP_LOAD)) {
    return otherwise;
  }
  if (instruction->flags & FLAG_PARAM) {
    return op == OP_LOAD ? OP_LOAD_PARAM : otherwise;
  }
  instruction->size = bytes_of_argument(instruction, is_address(instruction, 0) ? 1 : 0);
  if (span_starts(instruction->name, "stmatrix")) {
    instruction->size = 16;
  } else if (span_starts(instruction->name, "wmma") || (instruction->flags & FLAG_BULK)) {
    instruction->size = UINT32_MAX;
  }
  return op == OP_STORE && instruction->types[0].bits > 64 ? OP_CLOBBER : op;
}

// Before sm_70, shfl and vote have forms without a member mask, which wait for nobody.
static Op refine_across_lanes(const Instruction *instruction) {
  Op op = instruction->op;
  if (op == OP_SHUFFLE || op == OP_VOTE) {
    return instruction->argument_count == (op == OP_SHUFFLE ? 5 : 3) ? op : OP_OPAQUE;
  }
  return (instruction->flags & FLAG_INEXACT) ? OP_WARP_SYNC : op;
}

// A later ISA may give an mbarrier's operations qualifiers that change what they do.
static bool is_strange_mbarrier(const Instruction *instruction) {
  return span_starts(instruction->name, "mbarrier") && touches_barrier(instruction->op) &&
         (instruction->flags & (FLAG_STRANGE | FLAG_MULTICAST));
}

static Op refine(Instruction *instruction) {
  Op op = instruction->op;
  if (is_arithmetic(op)) {
    return refine_arithmetic(instruction);
  }
  if (op == OP_LOAD || op == OP_STORE || op == OP_CLOBBER) {
    return refine_access(instruction);
  }
  if (op == OP_COPY) {
    return refine_copy(instruction);
  }
  if (has_member_mask(op)) {
    return refine_across_lanes(instruction);
  }
  if (op == OP_ALLOCATE) {
    instruction->flags |= FLAG_SHARED;
    instruction->size = sizeof(uint32_t);
  }
  if (op == OP_GROUP_ISSUE) {
    instruction->size = 16; // at most
  }
  if (op == OP_OPAQUE && (instruction->flags & FLAG_ALIGNED)) {
    return OP_ALIGNED;
  }
  if (op == OP_ARRIVE_LATER && span_starts(instruction->name, "tcgen05")) {
    instruction->flags |= FLAG_NO_INCREMENT;
  }
  return op == OP_OPAQUE && (instruction->flags & FLAG_MBARRIER) ? OP_UNMODELLED : op;
}

static bool has_results(const Instruction *instruction) {
  Op op = instruction->op;
  if (instruction->argument_count == 0 || is_address(instruction, 0)) {
    return false;
  }
  if (op == OP_BAR_SYNC || op == OP_WARP_SYNC) {
    return instruction->argument_count >= 3;
  }
  return op != OP_NOTHING && op != OP_BAR_ARRIVE && op != OP_SWITCH && op != OP_GMMA_WAIT &&
         op != OP_GROUP_WAIT && !uses_resource(op);
}

// Whether the addresses stand where the evaluator will look for them.
static bool has_right_addresses(const Instruction *instruction) {
  int after_mbarrier = instruction->argument_count - 1 - mbarrier_argument(instruction);
  bool lacks_mask = (instruction->flags & FLAG_MULTICAST) && after_mbarrier == 0;
  switch (instruction->op) {
  case OP_LOAD:
  case OP_LOAD_PARAM:
  case OP_POLL:
    return instruction->addresses == 2;
  case OP_ARRIVE:
    return instruction->addresses == 2 &&
           (after_mbarrier || !(instruction->flags & FLAG_EXPECT_TX));
  case OP_CLOBBER:
    return instruction->addresses != 0;
  case OP_STORE:
  case OP_ALLOCATE:
  case OP_MAP_REPLACE:
  case OP_INIT:
  case OP_INVAL:
  case OP_EXPECT_TX:
  case OP_COMPLETE_TX:
    return instruction->addresses == 1;
  case OP_ARRIVE_LATER:
    return instruction->addresses == 1 && !lacks_mask;
  case OP_COPY:
    if (!(instruction->flags & FLAG_BULK)) {
      return instruction->addresses == (instruction->argument_count == 2 ? 3 : 5);
    }
    return (instruction->addresses & 7) == ((instruction->flags & FLAG_TENSOR) ? 7 : 3) &&
           __builtin_popcount(instruction->addresses) == 3 && !lacks_mask;
  default:
    return true;
  }
}

// tcgen05.ld.red has two results.
static uint16_t count_results(const Instruction *instruction) {
  bool has_two = instruction->op == OP_ALIGNED && mbarrier_argument(instruction) == 2;
  return has_results(instruction) ? instruction->starts[1 + has_two] : 0;
}

const char *decode_ptx(Instruction *instruction) {
  const Opcode *opcode = find_opcode(instruction->name);
  Op otherwise = opcode || !is_plain(instruction->name) ? OP_UNMODELLED : OP_OPAQUE;
  instruction->op = opcode ? opcode->op : otherwise;
  read_modifiers(instruction, opcode ? strlen(opcode->prefix) : 0);
  if (is_strange_mbarrier(instruction)) {
    instruction->op = OP_UNMODELLED;
  } else if (opcode && (instruction->argument_count < opcode->least ||
                        instruction->argument_count > opcode->most)) {
    return "has the wrong number of operands";
  }
  instruction->op = refine(instruction);
  instruction->result_count = count_results(instruction);
  return has_right_addresses(instruction) ? NULL
                                          : "lacks an operand, or the brackets of an address";
}
