// The addresses of code that scalar registers may hold, which say where calls and jumps lead.
#ifndef SPS_GFX1250_ADDRESSES_H
#define SPS_GFX1250_ADDRESSES_H

#include "targets/amd/gfx1250/read/reader.h"

typedef enum AddressKind {
  NO_ADDRESS,      // as far as the file shows
  PROGRAM_COUNTER, // just after the s_get_pc that is its origin
  DISTANCE,        // from there to the symbol
  DISTANCE_BACK,   // the same without its sign
  SYMBOL_ADDRESS,
  GOT_ENTRY,      // the address of the symbol's address
  RETURN_ADDRESS, // of the call that is its origin
  SAVED_ADDRESS,  // a return address or a label's, back from a VGPR's lane
  COMPUTED        // from an address of code, in any other way
} AddressKind;

// One thing that a register may hold. Of a pair, only the low half is followed.
typedef struct Address {
  int32_t reg;
  AddressKind kind;
  int32_t origin;
  int32_t symbol;
} Address;

// A set, sorted by register. A register that it lacks holds NO_ADDRESS.
typedef VEC(Address) Addresses;

typedef struct Held {
  const Address *first;
  const Address *end;
} Held;

// Never empty. It lasts until the set changes.
Held held_in(const Addresses *set, int32_t reg);

// Runs the block up to its branch or call, and freezes the file if a distance in it is a number.
void follow_addresses(Reader *reader, const Block *block, Addresses *set);

// From now on the register holds that and nothing else.
void set_address(Arena *arena, Addresses *set, Address address);

// Says whether `into` grew.
bool join_addresses(Arena *arena, Addresses *into, const Addresses *from);

#endif
