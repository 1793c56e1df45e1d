// The cube and the vector cores take two ids in opposite orders, and hang.
target ascend910b
party c kind=cube
a: sync_block_all mode=all id=0
b: sync_block_all mode=all id=1
party v kind=vector copies=2
b: sync_block_all mode=all id=1
a: sync_block_all mode=all id=0
