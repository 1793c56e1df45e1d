// A cube core with its two vector cores passes; other launches of the same code do not.
// RUN: splitsched check %s
// RUN: sed 's/copies=1/copies=24/; s/copies=2$/copies=48/' %s | splitsched check --format sps -
// DEFINE: %{refused} = exits 1 splitsched check --format sps - 2>&1 | FileCheck %s --check-prefix
// RUN: sed 's/type=mix/type=plain/' %s | %{refused}=PLAIN
// PLAIN: in a plain launch the unit that collects the cores' reports is off
// RUN: sed 's/copies=2$/copies=3/' %s | %{refused}=RATIO
// RATIO: a block is one cube core with one or two vector cores
// RUN: sed 's/copies=1/copies=25/; s/copies=2$/copies=50/' %s | %{refused}=MANY
// MANY: it awaits all 25 blocks, and the chip runs only 24 at once
// RUN: sed 's/cores=24/& needs_all=yes/' %s | %{refused}=FEW
// FEW: only 1 of the 24 blocks that the runtime awaits would come
// RUN: sed '/^cube_side/d' %s | %{refused}=ABSENT
// ABSENT: hangs at 'vector_side' on barrier 0 of all cores: phase 0 expected 3 arrivals, reached 2
target ascend910b
launch type=mix cores=24
party c kind=cube copies=1
cube_side: sync_block_all mode=all id=0
party v kind=vector copies=2
vector_side: sync_block_all mode=all id=0
