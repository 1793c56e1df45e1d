// The constants of gfx1250: registers, counters, barrier ids and hazard gaps.
#ifndef SPS_GFX1250_HARDWARE_H
#define SPS_GFX1250_HARDWARE_H

// All registers in one numbering. A VGPR's number includes its bank.
enum {
  BANK_SIZE = 256,
  VGPR_COUNT = 1024,
  REG_S0 = VGPR_COUNT,
  SGPR_COUNT = 106,
  REG_VCC_LO = REG_S0 + SGPR_COUNT,
  REG_VCC_HI = REG_VCC_LO + 1,
  REG_TTMP0 = REG_VCC_HI + 1,
  TTMP_COUNT = 16,
  REG_M0 = REG_TTMP0 + TTMP_COUNT,
  REG_EXEC_LO = REG_M0 + 1,
  REG_EXEC_HI = REG_M0 + 2,
  REG_SCC = REG_M0 + 3,
  REGISTER_COUNT = REG_SCC + 1
};

// Field f of the banks is bits 2f+1:2f of the low byte of s_set_vgpr_msb.
typedef enum BankField { FIELD_SRC0, FIELD_SRC1, FIELD_SRC2, FIELD_DST, FIELD_NONE } BankField;

typedef enum Counter {
  LOADCNT,
  STORECNT,
  DSCNT,
  KMCNT, // completes out of order
  TENSORCNT,
  ASYNCCNT,
  XCNT,
  VA_VDST, // these two are fields of s_wait_alu
  VM_VSRC,
  COUNTER_COUNT
} Counter;

enum {
  NO_WAIT = 0xff,
  MAX_WAIT = 62, // the largest counts that still wait
  MAX_KMCNT_WAIT = 30,
  MAX_VA_VDST_WAIT = 14,
  MAX_VM_VSRC_WAIT = 6,
  MAX_TENSORS_IN_FLIGHT = 11,
  MAX_CLAUSE = 64,
  MOST_WAVES = 32 // in a workgroup
};

enum { WORKGROUP_BARRIER = -1, CLUSTER_BARRIER = -3, NULL_BARRIER = 0, LAST_NAMED_BARRIER = 16 };

// The calling convention returns through s[30:31]. This trap does not return at all.
enum { REG_RETURN_ADDRESS = REG_S0 + 30, FATAL_TRAP = 2 };

// In words from the next instruction.
enum { FARTHEST_BRANCH = 32767, FARTHEST_BRANCH_BACK = 32768 };

// In VALU slots. The gaps after a matrix instruction are in Instruction.matrix_gap.
enum { TRANS_GAP = 1, MODE_WRITE_NOPS = 2, LONGEST_GAP = 9 };

// An f8f6f4 WMMA with no 8-bit input.
enum { NARROW_MATRIX_GAP = 5, NARROW_MATRIX_CYCLES = 8 };

enum {
  HWREG_MODE = 1,
  HWREG_STATUS = 2,
  HWREG_STATE_PRIV = 4,
  HWREG_EXCP_FLAG_PRIV = 17,
  HWREG_EXCP_FLAG_USER = 18,
  HWREG_SCRATCH_BASE_LO = 20,
  HWREG_SCRATCH_BASE_HI = 21,
  HWREG_SCHED_MODE = 26
};

#endif
