#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - ipc/sem.c <<'PERL'
s/\tsem_io = (kvmalloc_array\(sma->sem_nsems.*\n).*\n.*\n\treturn sem_io;\n/\treturn $1/ or die "no sem_io_alloc\n";
s/\tushort \*sem_io;\n\n// or die "no sem_io\n";
s/(\t\t\tif \(!sem_io\))\n(.*\n)/$1 {\n\t\t\t\tipc_rcu_putref(&sma->sem_perm, sem_rcu_free);\n$2\t\t\t}\n/ or die "no GETALL\n";
PERL
