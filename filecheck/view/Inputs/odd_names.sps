unit </script><b>unit 1
block <u>block</u>
<!--<script>: "op"\N&amp; unit=</script><b>unit latency=5 writes=x
s0: signal id=0 reads=x // </script><i>
</script>s1: signal id=0
w0: wait for=s0
w1: wait for=</script>s1
