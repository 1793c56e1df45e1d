#include "targets/ascend/pto/operations.h"

enum {
  HIDES_ALL = HIDES_V_S | HIDES_MTE2_S | HIDES_MTE3_S | HIDES_MTE3_V | HIDES_MTE2_V |
              HIDES_MTE2_MTE3 | HIDES_ON_A5_TOO
};

// The first five stand for whole families.
enum { UNKNOWN_SPEC, PURE_SPEC, STATEFUL_SPEC, VECTOR_SPEC, MATRIX_SPEC, FIRST_NAMED };

static const PtoSpec SPECS[] = {
    {.code = PTO_UNKNOWN},
    {.code = PTO_PURE},
    {.code = PTO_STATEFUL},
    {.code = PTO_DATA, .route = ON_V},
    {.code = PTO_DATA, .route = ON_M},

    {.name = "module", .code = PTO_MODULE},
    {.name = "builtin.module", .code = PTO_MODULE},
    {.name = "func.func", .code = PTO_FUNCTION},
    {.name = "pto.section.cube", .code = PTO_SECTION},
    {.name = "pto.section.vector", .code = PTO_SECTION},
    {.name = "scf.for", .code = PTO_FOR, .operands = 3},
    {.name = "scf.while", .code = PTO_WHILE},
    {.name = "scf.if", .code = PTO_IF, .operands = 1},
    {.name = "scf.yield", .code = PTO_YIELD},
    {.name = "scf.condition", .code = PTO_CONDITION, .operands = 1},
    {.name = "return", .code = PTO_RETURN},
    {.name = "func.return", .code = PTO_RETURN},
    {.name = "call", .code = PTO_CALL},
    {.name = "func.call", .code = PTO_CALL},

    {.name = "arith.constant", .code = PTO_CONSTANT},
    {.name = "arith.addi", .code = PTO_ADD, .operands = 2},
    {.name = "arith.subi", .code = PTO_SUBTRACT, .operands = 2},
    {.name = "arith.muli", .code = PTO_MULTIPLY, .operands = 2},
    {.name = "arith.divsi", .code = PTO_DIVIDE, .operands = 2},
    {.name = "arith.remsi", .code = PTO_REMAINDER, .operands = 2},
    {.name = "arith.minsi", .code = PTO_MINIMUM, .operands = 2},
    {.name = "arith.maxsi", .code = PTO_MAXIMUM, .operands = 2},
    {.name = "arith.andi", .code = PTO_AND, .operands = 2},
    {.name = "arith.ori", .code = PTO_OR, .operands = 2},
    {.name = "arith.xori", .code = PTO_XOR, .operands = 2},
    {.name = "arith.shli", .code = PTO_SHIFT_LEFT, .operands = 2},
    {.name = "arith.shrsi", .code = PTO_SHIFT_RIGHT, .operands = 2},
    {.name = "arith.cmpi", .code = PTO_COMPARE, .operands = 2},
    {.name = "arith.divui", .code = PTO_DIVIDE, .operands = 2, .is_unsigned = true},
    {.name = "arith.remui", .code = PTO_REMAINDER, .operands = 2, .is_unsigned = true},
    {.name = "arith.minui", .code = PTO_MINIMUM, .operands = 2, .is_unsigned = true},
    {.name = "arith.maxui", .code = PTO_MAXIMUM, .operands = 2, .is_unsigned = true},
    {.name = "arith.shrui", .code = PTO_SHIFT_RIGHT, .operands = 2, .is_unsigned = true},
    {.name = "arith.index_cast", .code = PTO_CAST, .operands = 1},
    {.name = "arith.extsi", .code = PTO_CAST, .operands = 1},
    {.name = "arith.trunci", .code = PTO_CAST, .operands = 1},
    {.name = "arith.index_castui", .code = PTO_CAST, .operands = 1, .is_unsigned = true},
    {.name = "arith.extui", .code = PTO_CAST, .operands = 1, .is_unsigned = true},
    {.name = "arith.select", .code = PTO_SELECT, .operands = 3},

    {.name = "pto.alloc_tile", .code = PTO_ALLOCATE},
    {.name = "pto.alloc_multi_tile", .code = PTO_UNLOWERED},
    {.name = "pto.subview", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.declare_tile", .code = PTO_DECLARE},
    {.name = "pto.make_tensor_view", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.partition_view", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.addptr", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.castptr", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.treshape", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.bitcast", .code = PTO_VIEW, .operands = 1},
    {.name = "pto.initialize_l2g2l_pipe", .code = PTO_OPEN_FIFO},
    {.name = "pto.initialize_l2l_pipe", .code = PTO_OPEN_FIFO},
    {.name = "pto.tget_scale_addr", .code = PTO_BIND_SCALE, .operands = 2},
    {.name = "pto.get_buf", .code = PTO_LOCK},
    {.name = "pto.rls_buf", .code = PTO_LOCK},
    {.name = "pto.get_buf_dyn", .code = PTO_LOCK, .operands = 1},
    {.name = "pto.rls_buf_dyn", .code = PTO_LOCK, .operands = 1},

    {.name = "pto.set_flag", .code = PTO_SET_FLAG},
    {.name = "pto.set_flag_dyn", .code = PTO_SET_FLAG, .operands = 1},
    {.name = "pto.wait_flag", .code = PTO_WAIT_FLAG},
    {.name = "pto.wait_flag_dyn", .code = PTO_WAIT_FLAG, .operands = 1},
    {.name = "pto.barrier", .code = PTO_BARRIER},
    {.name = "pto.sync.set", .code = PTO_CROSS_CORE},
    {.name = "pto.sync.wait", .code = PTO_CROSS_CORE},
    {.name = "pto.set_cross_block", .code = PTO_CROSS_CORE},
    {.name = "pto.wait_cross_block", .code = PTO_CROSS_CORE},
    {.name = "pto.set_intra_block", .code = PTO_CROSS_CORE},
    {.name = "pto.wait_intra_block", .code = PTO_CROSS_CORE},
    {.name = "pto.syncall", .code = PTO_CROSS_CORE},
    {.name = "pto.set_ffts", .code = PTO_CROSS_CORE},
    {.name = "pto.record_event", .code = PTO_UNLOWERED},
    {.name = "pto.wait_event", .code = PTO_UNLOWERED},
    {.name = "pto.barrier_sync", .code = PTO_UNLOWERED},
    {.name = "pto.pipe_barrier", .code = PTO_UNLOWERED},
    {.name = "cf.br", .code = PTO_UNLOWERED},
    {.name = "cf.cond_br", .code = PTO_UNLOWERED},
    {.name = "cf.switch", .code = PTO_UNLOWERED},

    {.name = "pto.load_scalar", .code = PTO_LOAD_SCALAR, .operands = 1, .route = ON_S},
    {.name = "pto.store_scalar", .code = PTO_STORE_SCALAR, .operands = 2, .route = ON_S},
    {.name = "pto.tpush", .code = PTO_PUSH, .operands = 2, .route = AS_FIFO},
    {.name = "pto.tpop", .code = PTO_POP, .operands = 2, .route = AS_FIFO},
    {.name = "pto.tfree", .code = PTO_FREE, .operands = 1, .route = AS_FIFO},
    {.name = "pto.comm.tput", .code = PTO_TRANSFER, .operands = 3, .route = AS_FETCH},
    {.name = "pto.comm.tget", .code = PTO_TRANSFER, .operands = 3, .route = AS_FETCH},
    {.name = "pto.comm.tgather", .code = PTO_TRANSFER, .operands = 3, .route = AS_FETCH},
    {.name = "pto.comm.tbroadcast", .code = PTO_TRANSFER, .operands = 3, .route = AS_SEND},
    {.name = "pto.comm.tscatter", .code = PTO_TRANSFER, .operands = 3, .route = AS_SEND},
    {.name = "pto.comm.treduce", .code = PTO_TRANSFER, .operands = 4, .route = AS_REDUCE},

    {.name = "pto.tload", .code = PTO_DATA, .route = ON_MTE2},
    {.name = "pto.tprefetch", .code = PTO_DATA, .route = ON_MTE2},
    {.name = "pto.tstore", .code = PTO_DATA, .route = AS_STORE},
    {.name = "pto.tmov", .code = PTO_DATA, .route = AS_MOVE},
    {.name = "pto.textract",
     .code = PTO_DATA,
     .route = AS_EXTRACT,
     .hides = HIDES_V_S | HIDES_ON_A5_TOO},
    {.name = "pto.tinsert",
     .code = PTO_DATA,
     .route = AS_INSERT,
     .hides = HIDES_V_S | HIDES_ON_A5_TOO},
    {.name = "pto.tfillpad", .code = PTO_DATA, .route = AS_FILL, .hides = HIDES_V_S},
    {.name = "pto.tgetval", .code = PTO_DATA, .route = ON_S},
    {.name = "pto.tsetval", .code = PTO_DATA, .route = ON_S},
    {.name = "pto.texpands", .code = PTO_DATA, .route = AS_FILL},
    {.name = "pto.tci", .code = PTO_DATA, .route = AS_IOTA, .scratch = 1},
    {.name = "pto.tgather", .code = PTO_DATA, .route = AS_GATHER, .scratch = 3, .hides = HIDES_V_S},
    {.name = "pto.tscatter", .code = PTO_DATA, .route = AS_SCATTER, .hides = HIDES_V_S},
    {.name = "pto.mgather",
     .code = PTO_DATA,
     .route = AS_MEMORY_GATHER,
     .scratch = 3,
     .uses_scratch_on_a5 = true,
     .hides = HIDES_ALL},
    {.name = "pto.mscatter", .code = PTO_DATA, .route = AS_MEMORY_SCATTER, .hides = HIDES_ALL},

    {.name = "pto.trowsum",
     .code = PTO_DATA,
     .scratch = 2,
     .hides = HIDES_V_S | HIDES_FOR_INTEGERS},
    {.name = "pto.trowmax",
     .code = PTO_DATA,
     .scratch = 2,
     .hides = HIDES_V_S | HIDES_FOR_INTEGERS},
    {.name = "pto.trowmin",
     .code = PTO_DATA,
     .scratch = 2,
     .hides = HIDES_V_S | HIDES_FOR_INTEGERS},
    {.name = "pto.trowprod", .code = PTO_DATA, .scratch = 2, .hides = HIDES_V_S},
    {.name = "pto.trowargmax", .code = PTO_DATA, .scratch = 2, .hides = HIDES_V_S},
    {.name = "pto.trowargmin", .code = PTO_DATA, .scratch = 2, .hides = HIDES_V_S},
    {.name = "pto.tpows", .code = PTO_DATA, .scratch = 2, .hides = HIDES_V_S},
    {.name = "pto.tpow", .code = PTO_DATA, .scratch = 3, .hides = HIDES_V_S},
    {.name = "pto.tsels",
     .code = PTO_DATA,
     .route = AS_SCALAR_FIRST,
     .scratch = 3,
     .hides = HIDES_V_S},
    {.name = "pto.ttrans",
     .code = PTO_DATA,
     .scratch = 2,
     .hides = HIDES_V_S | HIDES_MTE3_S | HIDES_MTE3_V},
    {.name = "pto.tdivs",
     .code = PTO_DATA,
     .route = AS_QUOTIENT,
     .hides = HIDES_V_S | HIDES_FOR_INTEGERS | HIDES_ON_A5_TOO},
    {.name = "pto.tdequant", .code = PTO_DATA, .hides = HIDES_V_S},
    {.name = "pto.trowexpand", .code = PTO_DATA, .hides = HIDES_V_S},
    {.name = "pto.tshl", .code = PTO_DATA, .hides = HIDES_V_S},
    {.name = "pto.tshr", .code = PTO_DATA, .hides = HIDES_V_S},
    {.name = "pto.tcmps", .code = PTO_DATA, .hides = HIDES_V_S | HIDES_MTE2_S},
    {.name = "pto.tconcat",
     .code = PTO_DATA,
     .route = AS_CONCAT,
     .hides = HIDES_V_S | HIDES_MTE2_S},
    {.name = "pto.tconcatidx",
     .code = PTO_DATA,
     .route = AS_SCALAR_FIRST,
     .hides = HIDES_V_S | HIDES_MTE2_S | HIDES_MTE3_S},
    {.name = "pto.tmrgsort",
     .code = PTO_DATA,
     .scratch = LAST_TILE,
     .uses_scratch_on_a5 = true,
     .hides = HIDES_V_S | HIDES_ON_A5_TOO},
    {.name = "pto.tquant", .code = PTO_DATA, .has_fixed_scratch = true},
    {.name = "pto.tquant.mx", .code = PTO_DATA, .scratch = 1, .uses_scratch_on_a5 = true},
    {.name = "pto.tsel", .code = PTO_DATA, .scratch = 4},
    {.name = "pto.tcolsum", .code = PTO_DATA, .scratch = 2, .uses_scratch_on_a5 = true},
    {.name = "pto.tcolargmax", .code = PTO_DATA, .scratch = 2},
    {.name = "pto.tcolargmin", .code = PTO_DATA, .scratch = 2},
    {.name = "pto.tcvt", .code = PTO_DATA, .scratch = 2},
    {.name = "pto.trems", .code = PTO_DATA, .scratch = 2},
    {.name = "pto.trsqrt", .code = PTO_DATA, .scratch = 2},
    {.name = "pto.txors", .code = PTO_DATA, .scratch = 2},
    {.name = "pto.trowexpandadd", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.trowexpandsub", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.trowexpandmul", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.trowexpanddiv", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.trowexpandmax", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.trowexpandmin", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.trowexpandexpdif", .code = PTO_DATA, .scratch = 3, .has_fixed_scratch = true},
    {.name = "pto.tprelu", .code = PTO_DATA, .scratch = 3},
    {.name = "pto.trem", .code = PTO_DATA, .scratch = 3},
    {.name = "pto.tsort32", .code = PTO_DATA, .scratch = 3, .uses_scratch_on_a5 = true},
    {.name = "pto.txor", .code = PTO_DATA, .scratch = 3},
};

static const char PURE_NAMES[] =
    "pto.get_block_idx pto.get_block_num pto.get_subblock_idx pto.get_subblock_num "
    "pto.get_tensor_view_dim pto.get_tensor_view_stride pto.ptrtoint pto.inttoptr "
    "pto.reserve_buffer pto.import_reserved_buffer";

static const char STATEFUL_NAMES[] =
    "pto.set_validshape pto.get_validshape pto.tile_valid_rows pto.tile_valid_cols "
    "pto.declare_eventid_array pto.eventid_array_get pto.eventid_array_set pto.declare_local_array "
    "pto.local_array_get pto.local_array_set pto.declare_struct pto.struct_get pto.struct_set";

static const char VECTOR_NAMES[] =
    "pto.tabs pto.tadd pto.taddc pto.taddrelu pto.tadds pto.taddsc pto.tand pto.tands pto.taxpy "
    "pto.tcmp pto.tcolexpand pto.tcolexpandadd pto.tcolexpanddiv pto.tcolexpandexpdif "
    "pto.tcolexpandmax pto.tcolexpandmin pto.tcolexpandmul pto.tcolexpandsub pto.tcolmax "
    "pto.tcolmin pto.tcolprod pto.tdiv pto.texp pto.tfmod pto.tfmods pto.tgatherb "
    "pto.thistogram pto.tlog pto.tlrelu pto.tmax pto.tmaxs pto.tmin pto.tmins pto.tmul pto.tmuls "
    "pto.tneg pto.tnot pto.tor pto.tors pto.tpartadd pto.tpartargmax pto.tpartargmin pto.tpartmax "
    "pto.tpartmin pto.tpartmul pto.trandom pto.trecip pto.trelu pto.tshls pto.tshrs pto.tsqrt "
    "pto.tsub pto.tsubc pto.tsubs pto.tsubsc pto.ttri";

static const char MATRIX_NAMES[] = "pto.tmatmul pto.tmatmul.acc pto.tmatmul.bias pto.tmatmul.mx "
                                   "pto.tmatmul.mx.acc pto.tmatmul.mx.bias pto.tgemv pto.tgemv.acc "
                                   "pto.tgemv.bias pto.tgemv.mx pto.tgemv.mx.acc pto.tgemv.mx.bias";

static void add_family(Table *table, const char *names, int32_t spec) {
  for (Span rest = span_of(names); rest.length;) {
    *table_slot(table, span_cut(&rest, ' ')) = spec;
  }
}

Table pto_spec_table(Arena *arena) {
  Table table = {.arena = arena};
  for (int32_t spec = FIRST_NAMED; spec < (int32_t)COUNT_OF(SPECS); spec++) {
    *table_slot(&table, span_of(SPECS[spec].name)) = spec;
  }
  add_family(&table, PURE_NAMES, PURE_SPEC);
  add_family(&table, STATEFUL_NAMES, STATEFUL_SPEC);
  add_family(&table, VECTOR_NAMES, VECTOR_SPEC);
  add_family(&table, MATRIX_NAMES, MATRIX_SPEC);
  return table;
}

const PtoSpec *pto_find_spec(const Table *table, Span name) {
  int32_t spec = table_get(table, name);
  if (spec != SPS_NONE) {
    return &SPECS[spec];
  }
  bool is_pure =
      span_starts(name, "arith.") || span_starts(name, "math.") || span_starts(name, "index.");
  return &SPECS[is_pure ? PURE_SPEC : UNKNOWN_SPEC];
}

bool pto_is_cross_set(const PtoOp *op) {
  return span_is(op->name, "pto.sync.set") || span_starts(op->name, "pto.set_cross") ||
         span_starts(op->name, "pto.set_intra");
}

bool pto_speaks_for_one_pipe(AscendChip chip, const PtoOp *op) {
  if (op->code != PTO_CROSS_CORE) {
    return op->code == PTO_PUSH || (op->code == PTO_POP && chip == ASCEND_A5);
  }
  return op->from < PIPE_ALL && (chip == ASCEND_A5 || pto_is_cross_set(op));
}

bool pto_is_fifo_operation(const PtoOp *op) {
  if (op->code != PTO_UNKNOWN) {
    return op->code == PTO_PUSH || op->code == PTO_POP || op->code == PTO_FREE;
  }
  return span_starts(op->name, "pto.tpush") || span_starts(op->name, "pto.tpop") ||
         span_starts(op->name, "pto.tfree") || span_starts(op->name, "pto.talloc");
}
