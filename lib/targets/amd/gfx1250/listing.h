// A file of gfx1250 assembly, parsed: instructions in blocks, with every register resolved.
#ifndef SPS_GFX1250_LISTING_H
#define SPS_GFX1250_LISTING_H

#include "support/source.h"
#include "targets/amd/gfx1250/flow_graph.h"
#include "targets/amd/gfx1250/opcodes.h"

enum { ACCESS_READ = 1, ACCESS_WRITE = 2 };
enum { IMPLICIT = 0xff }; // as a position

// A range of registers. Constants, `null` and `off` have no Operand.
typedef struct Operand {
  uint16_t first;
  uint8_t count;
  uint8_t access;
  uint8_t field;    // the BankField that selects its bank
  uint8_t position; // as written, from 0; in a WMMA, D is 0, A 1, B 2, and C or the index 3
} Operand;

// Assembly does not say whether a load without a scope is atomic or volatile. Each is taken for the
// strongest that it could be.
typedef enum Strength {
  PLAIN_ACCESS,
  MAY_BE_VOLATILE, // a wide load from the LDS; elsewhere a volatile access has a scope
  MAY_BE_ATOMIC    // and so, with the wait after it, an acquire
} Strength;

enum { ANY_SIZE = UINT8_MAX };

// The `text` of all instructions, one after the other, is Listing.text but for Listing.tail.
// Instructions that share a line (a macro call, a label before an instruction) are all fences: the
// first has the text, and the others have none.
typedef struct Instruction {
  Span text;          // the comments, .loc lines and debug labels before it, then its own line
  uint32_t line_at;   // where in `text` its own line starts
  uint32_t line;      // from 1
  uint32_t flags;     // see opcodes.h
  int32_t operands;   // the first, in Listing.operands
  uint64_t signature; // a hash of all that it says besides register numbers and reuse flags
  union {
    uint64_t tokens;              // memory and barriers: a bit for each st.token; 0 if untagged
    uint8_t waits[COUNTER_COUNT]; // KIND_WAIT: a count or NO_WAIT for each Counter
    uint32_t written;             // OP_SETREG_IMMEDIATE: the bits
    int32_t constants[4];         // ALU work: those in `known_constants`; see keep_constants
  };
  // Tokens name LDS buffers alone, so a flat access or a copy to global memory counts as untagged.
  // Its `value` is then the place of its tokens in Listing.buffers, plus one.
  int32_t value; // a barrier's id, or the immediate of a bank switch, clause, s_nop, s_setreg...
  uint16_t column;
  uint16_t counters; // bit c: it counts on Counter c (LOADCNT to ASYNCCNT)
  int16_t mnemonic;  // in Listing.mnemonics, or SPS_NONE
  uint8_t kind;
  uint8_t special;
  uint8_t operand_count;
  uint8_t banks;         // in force when it runs
  uint8_t banks_used;    // the bits of `banks` that matter to it
  uint8_t banks_after;   // differs from `banks` after a switch, or a write of MODE
  uint8_t matrix_gap;    // slots before a WMMA may read D; any other VALU needs one fewer
  uint8_t matrix_cycles; // how long the matrix unit is busy
  uint8_t strength;
  uint8_t known_constants;
  bool has_modifiers;
  uint8_t words;       // the fewest that it can be encoded in
  uint8_t spare_words; // how many more it may take, or ANY_SIZE; for a directive, its padding
} Instruction;

// A block that is the target of a branch starts with the KIND_DIRECTIVE that holds its label. A
// branch, a call or s_endpgm is the last instruction of its block. No block is empty.
//
// Its links stay within the function: a call has a `next` alone, and a return has neither.
typedef struct Block {
  Span label; // may be empty
  int32_t first;
  int32_t count;
  int32_t next;     // the block that it falls into, or SPS_NONE
  int32_t target;   // the block that it branches to, or SPS_NONE
  int32_t callee;   // the block that its s_call names, or SPS_NONE
  int32_t function; // SPS_NONE if nothing leads to it; then it holds only fences
  bool is_entry;
} Block;

// A statement that follows a label on its line, or that a macro expands to. A line has none if it
// cannot be written out: it holds a repetition, `.exitm` or debug data.
typedef struct Folded {
  int32_t line;
  bool adds;      // an Instruction; if not, it joins the directive before it
  Span statement; // in the source, to the end of the line: itself, or the macro's call
  Span text;
} Folded;

// What v0 holds at a kernel's entry.
typedef enum ThreadIds { IDS_UNSTATED, IDS_ALONG_X, IDS_ALONG_Y } ThreadIds;

// What a kernel's descriptor and metadata say of its workgroups.
typedef struct Launch {
  int32_t most_waves; // 0 if unstated
  ThreadIds thread_ids;
} Launch;

typedef struct Function {
  Span name;
  int32_t entry;
  bool is_kernel;   // it has a descriptor
  bool is_declared; // as a kernel or a function
  bool returns;
  bool runs_off; // the end of the text, as a fragment does
  Launch launch;
} Function;

// Why no code may change its size, and so none may move.
typedef struct Freeze {
  const char *reason; // NULL if it may
  uint32_t line;
  uint32_t column;
} Freeze;

typedef struct Listing {
  const Source *source;
  Span text; // the source, with a line feed after each line, and a disassembly made assembly
  const Mnemonics *mnemonics;
  VEC(Instruction) instructions;
  VEC(Operand) operands;
  VEC(Block) blocks;
  VEC(Function) functions;
  FlowGraph graph;
  VEC(Folded) folded;
  VEC(int64_t) token_names; // token i has bit i % 64
  VEC(uint64_t) buffers;
  uint32_t assumed_modes; // for code that is entered from elsewhere, as the file suggests them
  Span tail;
  Span newline;          // as the file ends its lines
  int32_t unknown_count; // of KIND_UNKNOWN that can run
  int32_t most_waves;    // of all its kernels; 0 if none states a size
  Freeze freeze;
  bool is_disassembly;
} Listing;

// Rejects bad input, and unwinds with SPS_UNDECIDED if a branch target or a bank cannot be known.
// If `like` is not NULL, the two listings number their mnemonics and tokens alike, and
// assume the same modes.
//
// Besides what the table calls a fence, IS_FENCE is set on all whose meaning is not plain: the
// entry sequence, code that depends on its own size, and the waits, padding and bank switches that
// may be meant for an unknown instruction, a caller or a callee.
const Listing *read_listing(Arena *arena, const Source *source, const Listing *like);

// Gives text made from Listing.text the line ends of the source again.
void restore_spelling(const Listing *listing, Text *text);

static inline const Operand *operands_of(const Listing *listing, const Instruction *instruction) {
  return listing->operands.items + instruction->operands;
}

static inline const Instruction *last_of(const Listing *listing, const Block *block) {
  return &listing->instructions.items[block->first + block->count - 1];
}

static inline const Block *block_of(const Listing *listing, int32_t node) {
  return &listing->blocks.items[listing->graph.nodes.items[node].block];
}

// Whether control may go on from it to code that is not known: it returns, or runs off the end.
static inline bool leads_elsewhere(const Listing *listing, const Block *block) {
  const Instruction *last = last_of(listing, block);
  bool jumps = block->target != SPS_NONE && !(last->flags & IS_CONDITIONAL);
  return block->next == SPS_NONE && last->kind != KIND_END && !jumps;
}

static inline bool writes_hwreg(const Instruction *instruction, int32_t hwreg) {
  return (instruction->special == OP_SETREG || instruction->special == OP_SETREG_IMMEDIATE) &&
         (instruction->value & 63) == hwreg;
}

// Whether another wave may wait for it, or it for another wave.
static inline bool may_synchronise(const Instruction *instruction) {
  return is_barrier(instruction->kind) ||
         (instruction->flags & (IS_OPAQUE | IS_ATOMIC | IS_COHERENT)) ||
         (instruction->special >= OP_BARRIER_INIT && instruction->special <= OP_BARRIER_LEAVE) ||
         instruction->special == OP_ASYNC_ARRIVE;
}

// A clause is only a hint, so it may go even from among fences.
static inline bool can_drop(const Instruction *instruction) {
  return instruction->kind == KIND_CLAUSE && !(instruction->flags & (IS_GLUED | IS_EXPANDED)) &&
         instruction->text.length > 0;
}

// A tag says nothing of global memory, which any barrier may publish.
static inline uint64_t tokens_at_barriers(const Instruction *access) {
  return access->flags & READS_GLOBAL ? 0 : access->tokens;
}

// The LDS buffers that an access is tagged with.
static inline uint64_t buffers_of(const Listing *listing, const Instruction *access) {
  return access->value ? listing->buffers.items[access->value - 1] : access->tokens;
}

static inline Span own_line(const Instruction *instruction) {
  return span_between(instruction->text.start + instruction->line_at, span_end(instruction->text));
}

// Past blanks and block comments, in text whose last line feed is at `last`.
static inline const char *skip_comments(const char *at, const char *last) {
  for (;;) {
    at += strspn(at, " \t\f\r");
    if (at[0] != '/' || at[1] != '*') {
      return at;
    }
    const char *closer = span_find(span_between(at + 2, last), "*/");
    at = closer ? closer + 2 : last;
  }
}

// Whether a comment starts here, or the line ends.
static inline bool ends_code(const char *at) {
  return *at == '\n' || *at == ';' || (*at == '/' && (at[1] == '/' || at[1] == '*'));
}

// In code that holds no string.
static inline const char *end_of_code(const char *at) {
  while (!ends_code(at)) {
    at++;
  }
  return at;
}

static inline sps_place place_of(const Listing *listing, const Instruction *instruction) {
  return (sps_place){listing->source->path, instruction->line, instruction->column};
}

#endif
